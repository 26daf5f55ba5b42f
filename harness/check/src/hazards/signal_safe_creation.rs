use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Mixes};
use crate::race::Pattern::{ById, Own};
use crate::race::Start::{FewIds, NewProcess, TurningPoint};
use crate::race::{Interruption, OwnRole::Arrives, Plan};

pub(super) const HAZARD: Hazard = Hazard::property(
    "signal-safe-creation",
    "A signal handler can create values, as a thread's first call or whatever call it interrupts",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    600,
    &[
        ById(TurningPoint, &[Grows, Grows]),
        Own(&[Arrives, Arrives]),
        ById(NewProcess, &[Mixes, Grows]),
        ById(FewIds, &[Mixes, Grows]),
        ById(TurningPoint, &[Mixes, Grows]),
    ],
)
.with(Interruption::Signal);
