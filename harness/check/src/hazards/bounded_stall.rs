use crate::context::Context;
use crate::finding::{Finding, Outcome, ensure_property};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::Mark;
use itertools::Itertools;
use std::time::{Duration, Instant};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::property(
    "bounded-stall",
    "No creation takes 100 microseconds while the table grows to 2^19 ids",
    Method::Calls(run),
)
.on(Heap::Plain)
.with_slow_calls();

const IDS: usize = (1 << 19) + BATCH;
/// Creations between readings of the clock.
const BATCH: usize = 8;
const LONGEST: Duration = Duration::from_micros(100);
/// A table stalls at the same ids every time and the machine does not, so each batch counts at its
/// best. Rounds stop as soon as every batch has been quick once.
const ROUNDS: usize = 4;
/// A round ends after this many slow batches in a row, as every later one is likely to be slower.
const MOST_SLOW: usize = 64;

fn run(context: &Context) -> Outcome<String> {
    context.needs_ids()?;
    // SAFETY: plain calls. They have every round grow into fresh, small pages, as a real table does.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
    doing(format_args!("creating {IDS} ids"));
    let fill = |ids| context.with_one_table(|| Ok(fill(context, ids)));
    let mut best = fill(IDS)?;
    for _ in 1..ROUNDS {
        let Some(last_slow) = best.iter().rposition(|&time| time > LONGEST) else { break };
        let again = fill((last_slow + 1) * BATCH)?;
        best.iter_mut().zip(again).for_each(|(best, time)| *best = time.min(*best));
    }
    let batch = best.iter().position_max().unwrap_or_default();
    let (worst, first) = (best.get(batch).copied().unwrap_or_default(), batch * BATCH);
    ensure_property!(
        worst <= LONGEST,
        "creating ids {first} to {} took {worst:.0?} at best, in {ROUNDS} tries",
        first + BATCH - 1
    );
    if best.len() * BATCH < IDS && context.answers.smallest_refused().is_none() {
        return Err(Finding::Unjudged("the machine was too busy to time the table".into()));
    }
    Ok(format!(
        "no {BATCH} creations in a row took over {LONGEST:?}, up to {} ids",
        best.len() * BATCH
    ))
}

/// The time of each batch, up to a refusal or a long run of slow ones.
fn fill(context: &Context, ids: usize) -> Vec<Duration> {
    let table = context.table();
    let mut slow = 0;
    let time = |first: usize| {
        let started = Instant::now();
        let accepted =
            (first..first + BATCH).all(|id| table.set(id as u64, Mark::nth(id)).is_some());
        let took = started.elapsed();
        slow = if took > LONGEST { slow + 1 } else { 0 };
        (accepted && slow <= MOST_SLOW).then_some(took)
    };
    (0..ids).step_by(BATCH).map_while(time).collect()
}
