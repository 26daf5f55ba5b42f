use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::table::Mark;
use crate::threads::{PAST_THE_LIMIT, on_new_thread, still_holds, take_empty_slot, take_slot};
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "lifetime-limit",
    "The table breaks once enough threads have ever existed, with two alive",
    Method::Calls(run),
)
.with_slow_calls();

/// Past what a 16-bit number can count.
const MOST_THREADS: usize = (1 << 16) + 24;

fn run(context: &Context) -> Outcome<String> {
    context.stay_on_one_core();
    let table = context.own_table();
    let first = take_slot(&table, Mark::nth(1))?.map(|held| held.mark);
    // Without a call for own slots, more threads are only more ids, and `entry-limit` has those.
    let most = if context.claims.has_own_call { MOST_THREADS } else { PAST_THE_LIMIT };
    let mut threads = 1;
    while threads < PAST_THE_LIMIT || threads < most && context.can_go_further() {
        threads += 1;
        doing(format_args!("thread number {threads} takes its slot, with 2 alive"));
        on_new_thread(|| take_empty_slot(&context.claims, &table, Mark::nth(threads), &[first]))
            .and_then(|()| first.map_or(Ok(()), |first| still_holds(&table, first).map(drop)))
            .map_err(|finding| finding.when(format_args!("at thread number {threads}")))?;
    }
    let further =
        if threads < most { format!("; there was no time for all {most}") } else { String::new() };
    doing(format_args!("destroying a table that {threads} threads have used"));
    Ok(format!("right for {threads} threads, 2 alive at a time{further}"))
}
