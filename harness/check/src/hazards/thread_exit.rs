use crate::finding::{Outcome, ensure};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::table::{Mark, or_nothing};
use crate::threads::{Stage, at_exit, on_new_thread, settle, still_holds, with_crowd};
use itertools::iproduct;
use std::sync::RwLock;
use tidbench_child::doing;
use tidstore::{Id, subject::thread};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "thread-exit",
    "Use from an exiting thread's destructors, or an exit after the table's, goes wrong",
    run,
);

const WITNESS: Id = 100;

fn run(probe: &Probe) -> Outcome<String> {
    for (stage, used_before) in iproduct!(Stage::ALL, [true, false]) {
        while_exiting(probe, stage, used_before)?;
    }
    if probe.about().own_by_id && !probe.about().fills_gaps {
        doing(format_args!(
            "a thread with the id 2^64-1, which runtimes give a dying thread, takes its slot"
        ));
        let table = probe.own_table();
        on_new_thread(|| {
            thread::bind(Id::MAX);
            settle(&table, Mark::nth(0))
        })?;
    }
    doing(format_args!("threads exit after the table that they used was destroyed"));
    let table = RwLock::new(Some(probe.own_table()));
    let arrive = |member| {
        table
            .read()
            .iter()
            .flat_map(|table| &**table)
            .try_for_each(|table| settle(table, Mark::nth(member)).map(drop))
    };
    with_crowd(
        [None; 3],
        arrive,
        |_| Ok(table.write().map(|mut table| *table = None).is_ok()),
        |()| Ok(()),
    )?;
    probe.answers.overlook_refusals();
    Ok("right in thread-local and pthread key destructors, and when threads outlive the table"
        .into())
}

fn while_exiting(probe: &Probe, stage: Stage, used_before: bool) -> Outcome {
    doing(format_args!("a thread uses the table in {stage}"));
    let (table, by_id) = (probe.own_table(), probe.about().by_id.then(|| probe.table()));
    let ours = settle(&table, Mark::nth(0))?.map(|held| held.mark);
    let witness =
        by_id.as_ref().and_then(|by_id| Some((by_id, by_id.set(WITNESS, Mark::nth(1))?.mark)));
    let use_tables = |turn: usize| {
        let found = settle(&table, Mark::nth(2 + turn))?.map(|held| held.mark);
        ensure!(found.is_none() || found != ours, "a thread got the slot of another that is alive");
        if let Some((by_id, mark)) = witness {
            let found = by_id.get(WITNESS);
            ensure!(found == Some(mark), "get({WITNESS}) gave {}, not {mark}", or_nothing(found));
            let set = by_id.set(turn as Id, mark).map(|held| held.mark);
            ensure!(by_id.get(turn as Id) == set, "a write to id {turn} was lost");
        }
        Ok(())
    };
    at_exit(stage, || if used_before { use_tables(0) } else { Ok(()) }, || use_tables(1))?;
    ours.map_or(Ok(()), |mark| still_holds(&table, mark).map(drop))
}
