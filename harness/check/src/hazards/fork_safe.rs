use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Grow, Read, Use, Visit};
use crate::race::{self, Intruder::Child, Layout, OwnAct};

pub(super) const HAZARD: Hazard = Hazard::property(
    "fork-safe",
    "A forked child can read, create and visit, whatever other threads were doing",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let mut races =
        race::by_id(probe, Child, &[[Grow, Use]], &[Layout::leaping(), Layout::scattered(probe)]);
    races.extend(race::by_id(probe, Child, &[[Read, Use], [Visit, Use]], &[Layout::few()]));
    races.extend(race::own_slots(probe, Child, OwnAct::Create));
    race::explore(probe, races)
}
