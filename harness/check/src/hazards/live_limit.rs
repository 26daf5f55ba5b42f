use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Method};
use crate::table::{Held, Mark};
use crate::threads::{PAST_THE_LIMIT, still_holds, take_slot, with_crowd};
use std::iter;
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "live-limit",
    "Slots are shared, lost or moved once enough threads are alive together",
    Method::Calls(run),
);

fn run(context: &Context) -> Outcome<String> {
    context.stay_on_one_core();
    let table = context.own_table();
    let arrive = |earlier| {
        let number = earlier + 1;
        doing(format_args!("thread number {number} takes its slot, with all before it alive"));
        let held = take_slot(&table, Mark::nth(number))
            .map_err(|finding| finding.when(format_args!("with {number} threads alive")))?;
        let owner = held.and_then(|held| held.mark.number()).unwrap_or(number);
        ensure!(owner == number, "live threads number {owner} and {number} share a slot");
        Ok(held)
    };
    let count = |all: &[_]| {
        doing(format_args!("{} threads look at their slots again and exit", all.len()));
        Ok(all.len())
    };
    let leave = |first: Option<Held>| {
        let Some(first) = first else { return Ok(()) };
        let now = still_holds(&table, first.mark)
            .map_err(|finding| finding.when("once later threads had taken theirs"))?;
        ensure!(
            now == Some(first) || !context.claims.stable,
            "a thread's slot moved when later threads took theirs"
        );
        Ok(())
    };
    let members = iter::repeat_n(None, PAST_THE_LIMIT);
    let threads = with_crowd(members, arrive, count, leave)?;
    Ok(format!("right for {threads} threads alive at once"))
}
