use crate::finding::{Outcome, ensure};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::table::Mark;
use crate::threads::{Stage, at_exit, builder, join, settle, with_crowd};
use std::sync::{Barrier, Mutex};
use std::thread;
use tidbench_child::doing;
use tidstore::subject::thread::recycle_ids;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "early-release",
    "A dying thread still uses the slot that a new thread has been given",
    run,
);

const NEWCOMERS: usize = 4;

fn run(probe: &Probe) -> Outcome<String> {
    recycle_ids(true);
    for stage in Stage::ALL {
        doing(format_args!("threads start while another is in {stage}"));
        overlap(probe, stage)?;
    }
    Ok("a dying thread's slot is its own in thread-local and pthread key destructors".into())
}

/// The dying thread only waits, as the standard library cannot start threads from one that far gone.
fn overlap(probe: &Probe, stage: Stage) -> Outcome {
    let table = probe.own_table();
    let own = |number| Ok(settle(&table, Mark::nth(number))?.map(|held| held.mark));
    let (meeting, newcomers) = (Barrier::new(2), Mutex::new(Vec::new()));
    let dying = || {
        meeting.wait();
        meeting.wait();
        let found = own(1);
        meeting.wait();
        let shared =
            found?.is_some_and(|mark| newcomers.lock().is_ok_and(|all| all.contains(&Some(mark))));
        ensure!(!shared, "a new thread and a dying one share a slot");
        Ok(())
    };
    let let_it_look = |all: &[Option<Mark>]| {
        newcomers.lock().expect("a panic ends the process").extend(all);
        meeting.wait();
        meeting.wait();
        Ok(())
    };
    // Either side's failure would leave the other waiting, so it concludes the hazard at once.
    let decisive =
        |outcome: Outcome| outcome.inspect_err(|finding| probe.conclude(Err(finding.clone())));
    thread::scope(|scope| {
        let exit = builder()
            .spawn_scoped(scope, || decisive(at_exit(stage, || own(0).map(drop), dying)))?;
        meeting.wait();
        decisive(with_crowd([None; NEWCOMERS], |member| own(2 + member), let_it_look, |_| Ok(())))?;
        join(exit)
    })
}
