use crate::hazard::{Hazard, Method};
use crate::race::OwnRole::{Arrives, Destroys, Exits, Returns};
use crate::race::Pattern::{ById, Own};
use crate::race::Start::FewIds;
use crate::race::{IdRole, Plan};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "exit-race",
    "A thread's exit goes wrong while others start, exit or destroy the table",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    1500,
    &[
        Own(&[Destroys, Exits]),
        Own(&[Arrives, Exits]),
        Own(&[Returns, Exits, Exits]),
        Own(&[Arrives, Exits, Arrives]),
        Own(&[Destroys, Exits, Arrives]),
        Own(&[Destroys, Exits, Exits]),
        Own(&[Destroys, Returns]),
        ById(FewIds, &[IdRole::Destroys, IdRole::Exits]),
        ById(FewIds, &[IdRole::Mixes, IdRole::Exits, IdRole::Exits]),
    ],
);
