use crate::hazard::{Hazard, Method};
use crate::race::IdRole::Grows;
use crate::race::OwnRole::Arrives;
use crate::race::Pattern::{ById, Own};
use crate::race::Plan;
use crate::race::Start::{FewIds, Leap, TurningPoint};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "racing-creation",
    "Threads that create at the same time lose a value or share a slot",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    3500,
    &[
        ById(TurningPoint, &[Grows, Grows]),
        Own(&[Arrives, Arrives]),
        ById(Leap, &[Grows, Grows]),
        ById(FewIds, &[Grows, Grows]),
        ById(TurningPoint, &[Grows, Grows, Grows]),
        Own(&[Arrives, Arrives, Arrives]),
        ById(Leap, &[Grows, Grows]),
    ],
);
