use crate::finding::{Outcome, ensure};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::script::Script;
use crate::specimens::INTERNAL_THREAD;
use crate::table::Mark;
use crate::threads::{PAST_THE_LIMIT, on_new_thread, settle, still_holds, with_crowd};
use tidbench_child::doing;
use tidstore::{Id, subject::thread};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "two-ended-ids",
    "Ids counted up from 0 collide with those counted down from the top",
    run,
);

const INTERNAL: usize = 6;
/// The tops that profilers use, as powers of two.
const TOPS: std::ops::RangeInclusive<u32> = 6..=13;

fn run(probe: &Probe) -> Outcome<String> {
    for top in TOPS.map(|power| 1 << power).filter(|_| probe.about().by_id) {
        let internal = top - INTERNAL as Id..top;
        let upward = (0..top + INTERNAL as Id).filter(|id| !internal.contains(id));
        Script::default().set(internal.clone().rev()).set(upward).review(0..top).run(probe)?;
    }
    if probe.has_own_call() {
        real_threads(probe)?;
    }
    Ok(format!("{INTERNAL} ids from the top stay apart from those that pass them"))
}

fn real_threads(probe: &Probe) -> Outcome {
    let table = probe.own_table();
    let arrive = |member| match thread::become_internal() {
        Ok(_) => Ok(settle(&table, Mark::nth(member))?.map(|held| held.mark)),
        Err(_) => Ok(None),
    };
    let pass_them = |internal: &[Option<Mark>]| {
        for user in 1..=PAST_THE_LIMIT {
            doing(format_args!(
                "user thread number {user} takes its slot beside {INTERNAL} internal ones"
            ));
            let found =
                on_new_thread(|| settle(&table, Mark::nth(INTERNAL + user)))?.map(|held| held.mark);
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
