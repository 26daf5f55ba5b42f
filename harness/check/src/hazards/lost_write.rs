use crate::finding::Outcome;
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::race::Act::{Clear, Fill, Grow, Overwrite};
use crate::race::{self, Intruder, Layout};

pub(super) const HAZARD: Hazard =
    Hazard::fault("lost-write", "A write is lost while another thread makes the table grow", run);

fn run(probe: &Probe) -> Outcome<String> {
    let pairs = [Fill, Overwrite, Clear].map(|write| [[write, Grow], [Grow, write]]).concat();
    let layouts = [Layout::leaping(), Layout::scattered(probe)];
    race::explore(probe, race::by_id(probe, Intruder::Thread, &pairs, &layouts))
}
