use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Method};
use crate::table::Mark;
use crate::thread_ids::recycle_ids;
use crate::threads::{Stage, at_exit, builder, join, take_slot, with_crowd};
use std::sync::{Barrier, Mutex};
use std::thread;
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "early-release",
    "A dying thread still uses the slot that a new thread has been given",
    Method::Calls(run),
);

const NEWCOMERS: usize = 4;

fn run(context: &Context) -> Outcome<String> {
    recycle_ids(true);
    for stage in Stage::ALL {
        doing(format_args!("threads start while another is in {stage}"));
        context.with_one_table(|| overlap(context, stage))?;
    }
    Ok("a dying thread's slot is its own in thread-local and pthread key destructors".into())
}

/// The dying thread only waits, as the standard library cannot start threads from one that far gone.
fn overlap(context: &Context, stage: Stage) -> Outcome {
    let table = context.own_table();
    let own = |number| Ok(take_slot(&table, Mark::nth(number))?.map(|held| held.mark));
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
        |outcome: Outcome| outcome.inspect_err(|finding| context.conclude(Err(finding.clone())));
    thread::scope(|scope| {
        let exit = builder()
            .spawn_scoped(scope, || decisive(at_exit(stage, || own(0).map(drop), dying)))?;
        meeting.wait();
        decisive(with_crowd([None; NEWCOMERS], |member| own(2 + member), let_it_look, |_| Ok(())))?;
        join(exit)
    })
}
