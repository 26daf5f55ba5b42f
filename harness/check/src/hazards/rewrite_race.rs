use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Mixes, Reads, Rewrites};
use crate::race::Pattern::ById;
use crate::race::Plan;
use crate::race::Start::{FewIds, TurningPoint};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "rewrite-race",
    "A call goes wrong while other threads clear, overwrite or read",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    4000,
    &[
        ById(FewIds, &[Reads, Rewrites]),
        ById(FewIds, &[Rewrites, Rewrites]),
        ById(FewIds, &[Reads, Rewrites, Rewrites]),
        ById(FewIds, &[Reads, Reads, Rewrites]),
        ById(FewIds, &[Mixes, Mixes, Mixes]),
        ById(FewIds, &[Mixes, Rewrites]),
        ById(TurningPoint, &[Mixes, Mixes, Mixes]),
    ],
);
