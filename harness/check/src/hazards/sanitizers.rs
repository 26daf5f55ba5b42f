use crate::hazard::{Hazard, Method};
use crate::race::IdRole::{Grows, Mixes, Reads, Rewrites, Visits};
use crate::race::Pattern::{self, ById, FirstTables, Own};
use crate::race::Start::{FewIds, TurningPoint};
use crate::race::{OwnRole, Sanitizer};

pub(super) const THREAD: Hazard = Hazard::fault(
    "thread-sanitizer",
    "ThreadSanitizer finds a data race, such as publication with too weak a memory order",
    Method::Sanitize(Sanitizer::Thread, PATTERNS),
);

pub(super) const ADDRESS: Hazard = Hazard::fault(
    "address-sanitizer",
    "AddressSanitizer finds an access outside a block, a static or a stack variable",
    Method::Sanitize(Sanitizer::Address, PATTERNS),
);

const PATTERNS: &[Pattern] = &[
    ById(TurningPoint, &[Reads, Grows, Grows]),
    ById(FewIds, &[Reads, Rewrites, Rewrites]),
    ById(TurningPoint, &[Visits, Grows, Rewrites]),
    ById(FewIds, &[Mixes, Mixes, Mixes]),
    ById(TurningPoint, &[Mixes, Mixes, Mixes]),
    Own(&[OwnRole::Returns, OwnRole::Arrives, OwnRole::Arrives]),
    Own(&[OwnRole::Arrives, OwnRole::Exits, OwnRole::Exits]),
    Own(&[OwnRole::Destroys, OwnRole::Exits, OwnRole::Arrives]),
    Own(&[OwnRole::Visits, OwnRole::Exits, OwnRole::Arrives]),
    FirstTables,
];
