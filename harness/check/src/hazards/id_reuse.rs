use crate::finding::{Outcome, ensure, needs};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::script::{Script, Step};
use crate::table::Mark;
use crate::threads::{on_new_thread, settle};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard =
    Hazard::fault("id-reuse", "A new thread finds the value of one that has exited", run);

/// Enough for any short list of free ids to come round.
const THREADS: usize = 300;

fn run(probe: &Probe) -> Outcome<String> {
    needs(!probe.may_inherit(), "the table says that a new thread may get a dead one's value")?;
    let table = probe.own_table();
    for thread in 1..=THREADS {
        doing(format_args!("thread number {thread} reads its slot after the others have exited"));
        let found = on_new_thread(|| settle(&table, Mark::nth(thread)))?;
        let writer = found.and_then(|held| held.mark.number()).unwrap_or(thread);
        ensure!(
            writer == thread,
            "thread number {thread} found the value of thread number {writer}, which had exited, in its new slot"
        );
    }
    if probe.about().by_id {
        // An id passes between threads, as a recycled one does, while this thread keeps reading it.
        let elsewhere = |step| [Step::Elsewhere, step, Step::Get(1), Step::Elsewhere, Step::Get(1)];
        let handovers = [Step::Set(1), Step::Clear(1), Step::Set(1), Step::Set(1)].map(elsewhere);
        Script::default()
            .get([1])
            .then(handovers.concat())
            .clear([1])
            .set([1])
            .then(handovers.concat())
            .run(probe)?;
    }
    Ok(format!("each of {THREADS} threads in turn starts with an empty slot"))
}
