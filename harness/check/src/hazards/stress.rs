use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::{Probe, audit_freed_memory};
use crate::race::Act::{self, Clear, Fill, Grow, Overwrite, Read, ReadWritten, Visit};
use crate::race::Layout;
use crate::threads::{builder, join};
use itertools::Itertools;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard =
    Hazard::fault("stress", "Two writers and a reader at full speed see a wrong value", run);

const DURATION: Duration = Duration::from_millis(150);
const WRITERS: usize = 2;
/// How often each writer goes through its ids before it helps the table grow.
const PASSES: usize = 20;

fn run(probe: &Probe) -> Outcome<String> {
    probe.needs_ids()?;
    let layouts = [Layout::crowded(probe), Layout::long(), Layout::leaping()];
    let (started, mut rounds) = (Instant::now(), 0);
    while rounds < 2 * layouts.len() && probe.in_time() || started.elapsed() < DURATION {
        let layout = &layouts[rounds % layouts.len()];
        doing(format_args!("{WRITERS} threads write and another reads, {layout}"));
        round(probe, layout, rounds % 2 == 0).and_then(|()| audit_freed_memory()).map_err(
            |finding| finding.when(format_args!("with {WRITERS} writers and a reader, {layout}")),
        )?;
        rounds += 1;
    }
    probe.answers.overlook_refusals();
    Ok(format!("right in {rounds} rounds"))
}

fn round(probe: &Probe, layout: &Layout, clearing: bool) -> Outcome {
    let rewrites = [Overwrite, Clear, Fill].into_iter().filter(|act| act.may_race(Read, probe));
    let rewrites = rewrites.filter(|_| clearing && probe.about().remove).collect_vec();
    let reads = [Read, ReadWritten, Visit].into_iter();
    let reads = reads
        .filter(|read| rewrites.iter().chain(&[Grow]).all(|&write| read.may_race(write, probe)));
    let ledger = Act::ledger([Grow, Grow], probe, layout)?;
    let (start, writing) = (Barrier::new(WRITERS + 1), AtomicUsize::new(WRITERS));
    let write = |side| {
        start.wait();
        let mut acts = rewrites.iter().cycle().take(PASSES * rewrites.len()).chain(&[Grow]);
        let outcome = acts.try_for_each(|act| act.perform(&ledger, side, &|| !probe.in_time()));
        writing.fetch_sub(1, Relaxed);
        outcome
    };
    thread::scope(|scope| {
        let spawn = |side| builder().spawn_scoped(scope, move || write(side));
        let writers: Vec<_> = (0..WRITERS)
            .map(spawn)
            .try_collect()
            .map_err(crate::finding::Finding::from)
            .inspect_err(|refusal| probe.conclude(Err(refusal.clone())))?;
        start.wait();
        // A reader that never rests could starve the writers of a lock.
        let reads = reads
            .cycle()
            .zip(0..PASSES * PASSES)
            .take_while(|_| writing.load(Relaxed) > 0 && probe.in_time());
        reads
            .into_iter()
            .try_for_each(|(act, turn)| act.perform(&ledger, turn % WRITERS, &|| false))?;
        writers.into_iter().try_for_each(join)
    })?;
    ledger.settle()
}
