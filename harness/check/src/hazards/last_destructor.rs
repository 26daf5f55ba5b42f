use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::table::Mark;
use crate::threads::{
    DESTRUCTOR_ROUNDS, Stage, at_exit, on_new_thread, still_holds, take_empty_slot, take_slot,
};
use itertools::iproduct;
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "last-destructor",
    "A thread that uses the table too late in its exit to be cleaned up harms the threads after it",
    Method::Calls(run),
);

/// Each is likely to get the dead thread's stack, thread-local storage and `pthread_t`.
const SUCCESSORS: usize = 3;

fn run(context: &Context) -> Outcome<String> {
    for (round, used_before) in iproduct!(1..=DESTRUCTOR_ROUNDS, [false, true]) {
        let stage = Stage::Key(round);
        let when = format!(
            "after a thread used the table {} in {stage}",
            if used_before { "again" } else { "for the first time" }
        );
        doing(format_args!("threads take their slots {when}"));
        context
            .with_one_table(|| succeed(context, stage, used_before))
            .map_err(|finding| finding.when(when))?;
    }
    context.answers.overlook_refusals();
    Ok(format!(
        "new threads are served rightly after a use in any of the {DESTRUCTOR_ROUNDS} rounds of key destructors"
    ))
}

fn succeed(context: &Context, stage: Stage, used_before: bool) -> Outcome {
    let table = context.own_table();
    let ours = take_slot(&table, Mark::nth(0))?.map(|held| held.mark);
    let take = |number| take_slot(&table, Mark::nth(number)).map(drop);
    at_exit(stage, || if used_before { take(1) } else { Ok(()) }, || take(2))?;
    for successor in 0..SUCCESSORS {
        on_new_thread(|| {
            take_empty_slot(&context.claims, &table, Mark::nth(3 + successor), &[ours])
        })?;
        if context.claims.visit {
            table.entries(0);
        }
    }
    ours.map_or(Ok(()), |mark| still_holds(&table, mark).map(drop))
}
