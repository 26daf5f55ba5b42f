use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Method};
use crate::script::Script;
use crate::specimens::INTERNAL_THREAD;
use crate::table::Mark;
use crate::thread_ids;
use crate::threads::{PAST_THE_LIMIT, on_new_thread, still_holds, take_slot, with_crowd};
use tidbench_child::doing;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "two-ended-ids",
    "Ids counted up from 0 collide with those counted down from the top",
    Method::Calls(run),
);

const INTERNAL: usize = 6;
/// The tops that profilers use, as powers of two.
const TOPS: std::ops::RangeInclusive<u32> = 6..=13;

fn run(context: &Context) -> Outcome<String> {
    for top in TOPS.map(|power| 1 << power).filter(|_| context.claims.by_id) {
        let internal = top - INTERNAL as Id..top;
        let upward = (0..top + INTERNAL as Id).filter(|id| !internal.contains(id));
        Script::default().set(internal.clone().rev()).set(upward).review(0..top).run(context)?;
    }
    if context.claims.has_own_call {
        real_threads(context)?;
    }
    Ok(format!("{INTERNAL} ids from the top stay apart from those that pass them"))
}

fn real_threads(context: &Context) -> Outcome {
    context.stay_on_one_core();
    let table = context.own_table();
    let arrive = |member| match thread_ids::become_internal() {
        Ok(_) => {
            context.plugin().inspect(|plugin| plugin.become_internal());
            Ok(take_slot(&table, Mark::nth(member))?.map(|held| held.mark))
        }
        Err(_) => Ok(None),
    };
    let pass_them = |internal: &[Option<Mark>]| {
        for user in 1..=PAST_THE_LIMIT {
            doing(format_args!(
                "user thread number {user} takes its slot beside {INTERNAL} internal ones"
            ));
            let found = on_new_thread(|| take_slot(&table, Mark::nth(INTERNAL + user)))?
                .map(|held| held.mark);
            ensure!(
                found.is_none() || !internal.contains(&found),
                "user thread number {user} shares its slot with a live internal thread"
            );
        }
        Ok(())
    };
    let leave =
        |mark: Option<Mark>| mark.map_or(Ok(()), |mark| still_holds(&table, mark).map(drop));
    with_crowd([Some(INTERNAL_THREAD); INTERNAL], arrive, pass_them, leave)
}
