use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Clear, Grow, Read, Visit};
use crate::race::{self, Intruder::Handler, Layout, OwnAct};

pub(super) const HAZARD: Hazard = Hazard::property(
    "signal-safe-creation",
    "A signal handler can create values, whatever call it interrupts",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let layouts = [&[Layout::empty()], &Layout::growing(probe)[..]].concat();
    let mut races = race::by_id(probe, Handler, &[[Grow, Grow]], &layouts);
    let pairs = [Read, Visit, Clear].map(|interrupted| [interrupted, Grow]);
    races.extend(race::by_id(probe, Handler, &pairs, &[Layout::scattered(probe)]));
    races.extend(race::own_slots(probe, Handler, OwnAct::Create));
    race::explore(probe, races)
}
