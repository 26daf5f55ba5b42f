use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Reads};
use crate::race::OwnRole::{Arrives, Returns};
use crate::race::Pattern::{ById, Own};
use crate::race::Plan;
use crate::race::Start::{Leap, TurningPoint};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "growth-race",
    "A read goes wrong while another thread makes the table grow",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    3000,
    &[
        ById(TurningPoint, &[Reads, Grows]),
        ById(TurningPoint, &[Reads, Reads, Grows]),
        ById(TurningPoint, &[Reads, Grows, Grows]),
        ById(Leap, &[Reads, Grows, Grows]),
        Own(&[Returns, Arrives]),
    ],
);
