use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Reads, Rewrites};
use crate::race::Pattern::ById;
use crate::race::Plan;
use crate::race::Start::TurningPoint;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "lost-write",
    "A write is lost while another thread makes the table grow",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    1200,
    &[
        ById(TurningPoint, &[Rewrites, Grows]),
        ById(TurningPoint, &[Rewrites, Rewrites, Grows]),
        ById(TurningPoint, &[Rewrites, Reads, Grows]),
    ],
);
