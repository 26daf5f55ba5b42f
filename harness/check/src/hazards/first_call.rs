use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Mixes};
use crate::race::Pattern::{ById, FirstTables, Own};
use crate::race::Start::NewProcess;
use crate::race::{OwnRole::Arrives, Plan};

pub(super) const HAZARD: Hazard = Hazard::fault(
    "first-call",
    "Threads that make a process's first calls together upset what the table sets up once",
    Method::Search(&PLAN),
);

const PLAN: Plan = Plan::new(
    700,
    &[
        FirstTables,
        ById(NewProcess, &[Grows, Grows]),
        Own(&[Arrives, Arrives]),
        ById(NewProcess, &[Mixes, Mixes, Mixes]),
    ],
);
