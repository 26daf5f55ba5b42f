use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Mixes, Reads};
use crate::race::Pattern::{ById, Own};
use crate::race::Start::{FewIds, TurningPoint};
use crate::race::{Interruption, OwnRole::Returns, Plan};

pub(super) const HAZARD: Hazard = Hazard::property(
    "signal-safe-reads",
    "A signal handler can read, whatever call it interrupts",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    600,
    &[
        ById(TurningPoint, &[Grows, Reads]),
        ById(FewIds, &[Mixes, Reads]),
        ById(TurningPoint, &[Mixes, Reads]),
        Own(&[Returns, Returns]),
    ],
)
.with(Interruption::Signal);
