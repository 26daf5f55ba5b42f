use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Mixes, Reads, Rewrites, Toggles};
use crate::race::Pattern::ById;
use crate::race::Plan;
use crate::race::Start::{FewIds, TurningPoint};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "rewrite-race",
    "A call goes wrong while other threads clear, overwrite or read",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    8000,
    &[
        ById(FewIds, &[Reads, Rewrites]),
        ById(FewIds, &[Rewrites, Rewrites]),
        ById(FewIds, &[Reads, Rewrites, Rewrites]),
        ById(FewIds, &[Reads, Reads, Rewrites]),
        ById(FewIds, &[Mixes, Mixes, Mixes]),
        ById(FewIds, &[Mixes, Rewrites]),
        ById(FewIds, &[Grows, Toggles]),
        ById(FewIds, &[Rewrites, Toggles]),
        ById(FewIds, &[Reads, Toggles]),
        ById(FewIds, &[Mixes, Toggles, Mixes]),
        ById(TurningPoint, &[Mixes, Mixes, Mixes]),
    ],
);
