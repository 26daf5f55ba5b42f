use crate::finding::{Outcome, ensure};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::table::Mark;
use crate::threads::{PAST_THE_LIMIT, on_new_thread, settle, still_holds};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "lifetime-limit",
    "The table breaks once enough threads have ever existed, with two alive",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let table = probe.own_table();
    let first = settle(&table, Mark::nth(1))?;
    let mut threads = 1;
    while threads < PAST_THE_LIMIT {
        threads += 1;
        doing(format_args!("thread number {threads} takes its slot, with 2 alive"));
        let turn = || {
            let found = on_new_thread(|| settle(&table, Mark::nth(threads)))?.map(|held| held.mark);
            // Whether a dead thread's value may be found is the question of `id-reuse`.
            ensure!(
                found.is_none() || found != first.map(|held| held.mark),
                "a new thread got the slot of the first, which is alive"
            );
            first.map_or(Ok(()), |first| still_holds(&table, first.mark).map(drop))
        };
        turn().map_err(|finding| finding.when(format_args!("at thread number {threads}")))?;
    }
    Ok(format!("right for {threads} threads, 2 alive at a time"))
}
