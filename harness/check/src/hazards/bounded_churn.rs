use crate::context::Context;
use crate::finding::{Outcome, ensure_property, needs};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, Table};
use crate::thread_ids;
use crate::threads::with_crowd;
use itertools::Itertools;
use tidbench_child::doing;
use tidbench_heap::count;

pub(super) const HAZARD: Hazard = Hazard::property(
    "bounded-churn",
    "Memory stops growing while waves of threads come and go with recycled ids",
    Method::Calls(run),
)
.on(Heap::Metered);

const WAVE: usize = 40;
/// The table is measured after each spell of this many waves. The first lets it settle.
const WAVES: usize = 30;
const SPELLS: usize = 4;
/// Half of the least that can be kept for each thread, a pointer, and in a spell more than a page.
const TOLERATED_BYTES: u64 = 4;

fn run(context: &Context) -> Outcome<String> {
    thread_ids::recycle_ids(true);
    context.stay_on_one_core();
    let meter = context.meter();
    let table = count(|| context.own_table());
    let mut sizes = Vec::new();
    for _ in 0..SPELLS {
        doing(format_args!("waves of {WAVE} threads take their slots and exit"));
        (0..WAVES).try_for_each(|_| wave(context, &table))?;
        sizes.push(meter.read()?.bytes);
    }
    let threads = (WAVE * WAVES) as u64;
    let growth = sizes.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
    // The median leaves out a one-off, yet a table that doubles grows in two of these three spells.
    let per_thread = growth.sorted().nth((SPELLS - 1) / 2).unwrap_or_default() / threads;
    ensure_property!(
        per_thread < TOLERATED_BYTES,
        "it keeps {per_thread} bytes for each thread that has exited: {sizes:?} bytes after each {threads} threads, {WAVE} alive"
    );
    needs(context.answers.smallest_refused().is_none(), "the table refused some of the threads")?;
    Ok(format!("{sizes:?} bytes after each {threads} threads, {WAVE} alive"))
}

fn wave(context: &Context, table: &Table) -> Outcome {
    let arrive = |member| Ok(count(|| table.own(Mark::nth(member))));
    with_crowd(
        [None; WAVE],
        arrive,
        |_| Ok(()),
        |_| {
            if context.claims.own_by_id && context.claims.remove {
                count(|| table.clear(thread_ids::id()));
            }
            Ok(())
        },
    )
}
