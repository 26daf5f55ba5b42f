use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, on_drop};
use crate::threads::with_crowd;
use itertools::Itertools;
use std::iter;
use std::sync::{Arc, Mutex};
use tidbench_child::doing;

// With a plain heap, the C library stops a plug-in that frees a value.
pub(super) const HAZARD: Hazard = Hazard::fault(
    "finalise-before-drop",
    "A value is gone before the final walk over all tables, or is freed wrongly after it",
    Method::Calls(run),
)
.on(Heap::Plain);

const TABLES: usize = 30;
const THREADS: usize = 12;

fn run(context: &Context) -> Outcome<String> {
    let count = if context.claims.singleton { 1 } else { TABLES };
    let dropped = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&dropped);
    on_drop(move |mark| record.lock().expect("a panic ends the process").push(mark));
    let dropped = || dropped.lock().expect("a panic ends the process").clone();

    doing(format_args!("{THREADS} threads fill {count} tables and exit"));
    let tables = iter::repeat_with(|| context.own_table()).take(count).collect_vec();
    let mark = |table, thread| Mark::nth(table * THREADS + thread);
    let arrive = |thread| {
        Ok(std::array::from_fn(|table| {
            tables.get(table).and_then(|made| made.own(mark(table, thread))).is_some()
        }))
    };
    let accepted: Vec<[bool; TABLES]> =
        with_crowd([None; THREADS], arrive, |all| Ok(all.to_vec()), |_| Ok(()))?;
    let early = dropped();

    // A plug-in may drop the own slot of a thread that has exited.
    let visible = context.claims.visit && (context.claims.own_by_id || !context.claims.is_plugin);
    for (index, table) in tables.into_iter().enumerate() {
        doing(format_args!("walking and destroying table {} of {count}", index + 1));
        let seen = if visible { table.entries(THREADS) } else { Vec::new() };
        for thread in (0..THREADS).filter(|&thread| accepted[thread][index]) {
            let mark = mark(index, thread);
            ensure!(
                !early.contains(&mark),
                "a value was dropped when its thread exited, before the final walk"
            );
            let shown = seen.iter().any(|&(_, seen)| seen == mark);
            ensure!(
                shown || !visible,
                "the final walk missed an exited thread's value, with {index} of {count} tables destroyed"
            );
        }
    }
    let dropped = dropped();
    ensure!(
        dropped.iter().all(|mark| mark.number().is_some()) && dropped.iter().all_unique(),
        "a value was dropped twice"
    );
    Ok(format!("{count} tables keep exited threads' values until each is destroyed"))
}
