use crate::hazard::{Hazard, Heap, Outcome, ensure};
use crate::probe::Probe;
use crate::table::Mark;
use itertools::Itertools;
use std::time::{Duration, Instant};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard =
    Hazard::property("bounded-stall", "No creation takes 100 microseconds while the table grows to 2^19 ids", run).on(Heap::Plain);

const IDS: usize = (1 << 19) + BATCH;
/// Creations between readings of the clock.
const BATCH: usize = 8;
const LONGEST: Duration = Duration::from_micros(100);
/// A table stalls at the same ids every time and the machine does not, so each batch counts at its
/// best. Rounds stop as soon as every batch has been quick once.
const ROUNDS: usize = 4;

fn run(probe: &Probe) -> Outcome<String> {
    probe.needs_ids()?;
    // SAFETY: plain calls. They have every round grow into fresh, small pages, as a real table does.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
    doing(format_args!("creating {IDS} ids"));
    let mut best = fill(probe, IDS, 1.0 / ROUNDS as f64);
    for _ in 1..ROUNDS {
        let Some(last_slow) = best.iter().rposition(|&time| time > LONGEST) else { break };
        let again = fill(probe, (last_slow + 1) * BATCH, 1.5);
        best.iter_mut().zip(again).for_each(|(best, time)| *best = time.min(*best));
    }
    let batch = best.iter().position_max().unwrap_or_default();
    let (worst, first) = (best.get(batch).copied().unwrap_or_default(), batch * BATCH);
    ensure!(worst <= LONGEST, "creating ids {first} to {} took {worst:.0?} at best, in {ROUNDS} tries", first + BATCH - 1);
    Ok(format!("no {BATCH} creations in a row took over {LONGEST:?}, up to {} ids", best.len() * BATCH))
}

/// The time of each batch, up to a refusal or `share` of the hazard's time.
fn fill(probe: &Probe, ids: usize, share: f64) -> Vec<Duration> {
    let table = probe.table();
    let time = |first: usize| {
        let started = Instant::now();
        let accepted = (first..first + BATCH).all(|id| table.set(id as u64, Mark::nth(id)).is_some());
        (accepted && probe.within(share)).then(|| started.elapsed())
    };
    (0..ids).step_by(BATCH).map_while(time).collect()
}
