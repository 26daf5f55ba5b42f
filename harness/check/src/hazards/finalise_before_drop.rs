use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Heap};
use crate::probe::Probe;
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
    run,
)
.on(Heap::Plain);

const TABLES: usize = 30;
const THREADS: usize = 12;

fn run(probe: &Probe) -> Outcome<String> {
    let dropped = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&dropped);
    on_drop(move |mark| record.lock().expect("a panic ends the process").push(mark));
    let dropped = || dropped.lock().expect("a panic ends the process").clone();

    doing(format_args!("{THREADS} threads fill {TABLES} tables and exit"));
    let tables = iter::repeat_with(|| probe.own_table()).take(TABLES).collect_vec();
    let mark = |table, thread| Mark::nth(table * THREADS + thread);
    let arrive =
        |thread| Ok(std::array::from_fn(|table| tables[table].own(mark(table, thread)).is_some()));
    let accepted: Vec<[bool; TABLES]> =
        with_crowd([None; THREADS], arrive, |all| Ok(all.to_vec()), |_| Ok(()))?;
    let early = dropped();

    // `each` need not show a plug-in's own slots.
    let visible = probe.about().visit && (probe.about().own_by_id || !probe.is_plugin());
    for (index, table) in tables.into_iter().enumerate() {
        doing(format_args!("walking and destroying table {} of {TABLES}", index + 1));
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
                "the final walk missed an exited thread's value, with {index} of {TABLES} tables destroyed"
            );
        }
    }
    let dropped = dropped();
    ensure!(
        dropped.iter().all(|mark| mark.number().is_some()) && dropped.iter().all_unique(),
        "a value was dropped twice"
    );
    Ok(format!("{TABLES} tables keep exited threads' values until each is destroyed"))
}
