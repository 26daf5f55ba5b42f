use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Mixes};
use crate::race::OwnRole::{Arrives, Exits, Returns};
use crate::race::Pattern::{ById, Own};
use crate::race::Start::{FewIds, TurningPoint};
use crate::race::{Interruption, Plan};

pub(super) const HAZARD: Hazard = Hazard::property(
    "fork-safe",
    "A forked child and its new threads can read, create and visit, whatever other threads were doing",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    800,
    &[
        ById(TurningPoint, &[Grows]),
        Own(&[Arrives]),
        ById(FewIds, &[Mixes]),
        Own(&[Returns]),
        ById(TurningPoint, &[Mixes]),
        Own(&[Exits]),
    ],
)
.with(Interruption::Fork);
