use crate::context::Context;
use crate::finding::{Outcome, needs};
use crate::hazard::{Hazard, Method};
use crate::script::{Script, Step};
use crate::table::Mark;
use crate::threads::{on_new_thread, take_empty_slot};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "id-reuse",
    "A new thread finds the value of one that has exited",
    Method::Calls(run),
);

/// Enough for any short list of free ids to come round.
const THREADS: usize = 300;

fn run(context: &Context) -> Outcome<String> {
    needs(!context.claims.inherits, "the table says that a new thread may get a dead one's value")?;
    context.with_one_table(|| {
        let table = context.own_table();
        (1..=THREADS).try_for_each(|thread| {
            doing(format_args!(
                "thread number {thread} reads its slot after the others have exited"
            ));
            on_new_thread(|| take_empty_slot(&context.claims, &table, Mark::nth(thread), &[]))
                .map_err(|finding| finding.when(format_args!("at thread number {thread}")))
        })
    })?;
    if context.claims.by_id {
        // An id passes between threads, as a recycled one does, while this thread keeps reading it.
        let elsewhere = |step| [Step::Elsewhere, step, Step::Get(1), Step::Elsewhere, Step::Get(1)];
        let handovers = [Step::Set(1), Step::Clear(1), Step::Set(1), Step::Set(1)].map(elsewhere);
        Script::default()
            .get([1])
            .then(handovers.concat())
            .clear([1])
            .set([1])
            .then(handovers.concat())
            .run(context)?;
    }
    Ok(format!("each of {THREADS} threads in turn starts with an empty slot"))
}
