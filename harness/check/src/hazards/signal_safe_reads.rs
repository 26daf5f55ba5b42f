use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Clear, Grow, Overwrite, Read, Visit};
use crate::race::{self, Intruder::Handler, Layout, OwnAct};

pub(super) const HAZARD: Hazard = Hazard::property(
    "signal-safe-reads",
    "A signal handler can read, whatever call it interrupts",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let mut races = race::by_id(probe, Handler, &[[Grow, Read]], &Layout::growing(probe));
    let pairs = [Read, Visit, Overwrite, Clear].map(|interrupted| [interrupted, Read]);
    races.extend(race::by_id(probe, Handler, &pairs, &[Layout::crowded(probe)]));
    races.extend(race::own_slots(probe, Handler, OwnAct::Find));
    race::explore(probe, races)
}
