use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Rewrites, Visits};
use crate::race::Pattern::{ById, Own};
use crate::race::Start::{FewIds, TurningPoint};
use crate::race::{OwnRole, Plan};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "visit-race",
    "A visit misses, repeats or invents a value while other threads write",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    2000,
    &[
        ById(TurningPoint, &[Visits, Grows]),
        ById(FewIds, &[Visits, Rewrites]),
        ById(TurningPoint, &[Visits, Rewrites]),
        ById(FewIds, &[Visits, Grows, Rewrites]),
        ById(TurningPoint, &[Visits, Visits, Grows]),
        Own(&[OwnRole::Visits, OwnRole::Arrives, OwnRole::Arrives]),
        Own(&[OwnRole::Visits, OwnRole::Exits, OwnRole::Arrives]),
    ],
);
