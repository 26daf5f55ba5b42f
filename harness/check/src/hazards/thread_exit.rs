use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Method};
use crate::table::{Mark, or_nothing};
use crate::thread_ids;
use crate::threads::{Stage, at_exit, on_new_thread, still_holds, take_slot, with_crowd};
use itertools::iproduct;
use std::sync::RwLock;
use tidbench_child::doing;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "thread-exit",
    "Use from an exiting thread's destructors, or an exit after the table's, goes wrong",
    Method::Calls(run),
);

const WITNESS: Id = 100;

fn run(context: &Context) -> Outcome<String> {
    for (stage, used_before) in iproduct!(Stage::ALL, [true, false]) {
        context.with_one_table(|| while_exiting(context, stage, used_before))?;
    }
    if context.claims.own_by_id && !context.claims.fills_gaps {
        doing(format_args!(
            "a thread with the id 2^64-1, which runtimes give a dying thread, takes its slot"
        ));
        context.with_one_table(|| {
            let table = context.own_table();
            on_new_thread(|| {
                thread_ids::bind(Id::MAX);
                take_slot(&table, Mark::nth(0)).map(drop)
            })
        })?;
    }
    doing(format_args!("threads exit after the table that they used was destroyed"));
    let table = RwLock::new(Some(context.own_table()));
    let arrive = |member| {
        table
            .read()
            .iter()
            .flat_map(|table| &**table)
            .try_for_each(|table| take_slot(table, Mark::nth(member)).map(drop))
    };
    with_crowd(
        [None; 3],
        arrive,
        |_| Ok(table.write().map(|mut table| *table = None).is_ok()),
        |()| Ok(()),
    )?;
    context.answers.overlook_refusals();
    Ok("right in thread-local and pthread key destructors, and when threads outlive the table"
        .into())
}

fn while_exiting(context: &Context, stage: Stage, used_before: bool) -> Outcome {
    doing(format_args!("a thread uses the table in {stage}"));
    let has_second_table = context.claims.by_id && !context.claims.singleton;
    let (table, by_id) = (context.own_table(), has_second_table.then(|| context.table()));
    let ours = take_slot(&table, Mark::nth(0))?.map(|held| held.mark);
    let witness =
        by_id.as_ref().and_then(|by_id| Some((by_id, by_id.set(WITNESS, Mark::nth(1))?.mark)));
    let use_tables = |turn: usize| {
        let found = take_slot(&table, Mark::nth(2 + turn))?.map(|held| held.mark);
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
