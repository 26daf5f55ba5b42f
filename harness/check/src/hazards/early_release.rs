use crate::hazard::{Hazard, Outcome, ensure};
use crate::probe::Probe;
use crate::table::Mark;
use crate::threads::{Stage, at_exit, settle, with_crowd};
use tidbench_child::doing;
use tidstore::thread::recycle_ids;

pub(super) const HAZARD: Hazard =
    Hazard::fault("early-release", "A dying thread still uses the slot that a new thread has been given", run);

const NEWCOMERS: usize = 4;

fn run(probe: &Probe) -> Outcome<String> {
    recycle_ids(true);
    for stage in Stage::ALL {
        doing(format_args!("threads start while another is in {stage}"));
        let table = probe.own_table();
        let own = |number| Ok(settle(&table, Mark::nth(number))?.map(|held| held.mark));
        let compare = |newcomers: &[Option<Mark>]| {
            let dying = own(1)?;
            ensure!(dying.is_none() || !newcomers.contains(&dying), "a new thread and a dying one share a slot");
            Ok(())
        };
        let dying = || with_crowd([None; NEWCOMERS], |member| own(2 + member), compare, |_| Ok(()));
        at_exit(stage, || own(0).map(drop), dying)?;
    }
    Ok("a dying thread's slot is its own in thread-local and pthread key destructors".into())
}
