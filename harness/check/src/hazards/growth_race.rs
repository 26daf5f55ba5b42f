use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Grow, Read};
use crate::race::{self, Intruder, Layout, OwnAct};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "growth-race",
    "A read goes wrong while another thread makes the table grow",
    run,
);

fn run(probe: &Probe) -> Outcome<String> {
    let layouts = [&Layout::growing(probe)[..], &[Layout::empty()]].concat();
    let mut races = race::by_id(probe, Intruder::Thread, &[[Read, Grow], [Grow, Read]], &layouts);
    if !probe.about().own_by_id {
        races.extend(race::own_slots(probe, Intruder::Crowd, OwnAct::Find));
    }
    race::explore(probe, races)
}
