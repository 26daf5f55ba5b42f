//! From how a child ended to what the results say.

use crate::child::Passed;
use crate::hazard::{Finding, Outcome};
use crate::{Candidate, Hazard, Options};
use tidbench_child::Failure;
use tidbench_results::{Cell, HazardKind, Key, Origin, Status};

/// `None` if the user interrupted the hazard.
pub(crate) fn judge(
    candidate: &Candidate,
    hazard: &Hazard,
    options: &Options,
    answer: Result<Outcome<Passed>, Failure>,
) -> Option<Cell> {
    let is_fault = hazard.kind == HazardKind::Fault;
    let (status, detail) = match answer {
        Ok(Ok(Passed { evidence, smallest_refused: Some(id) })) if is_fault => {
            (Status::Refused, format!("it refused id {id} cleanly; {evidence}"))
        }
        Ok(Ok(passed)) => (Status::Ok, passed.evidence),
        Ok(Err(Finding::NotProbed(why))) => (Status::Unsupported, why),
        Ok(Err(Finding::Wrong(what))) => (Status::Wrong, what),
        Err(Failure::Crashed(how) | Failure::OutOfMemory(how)) => (Status::Crashed, how),
        Err(Failure::Hung(how)) => (Status::Hung, how),
        Err(Failure::Machine(why)) => (Status::Unjudged, why),
        Err(Failure::Interrupted) => return None,
    };
    let holds = (!is_fault && status != Status::Unsupported).then_some(status == Status::Ok);
    let status = match status {
        _ if is_fault || holds == Some(true) => status,
        _ if options.requires(hazard) => Status::Wrong,
        _ => Status::Unsupported,
    };
    let key =
        Key { strategy: candidate.name().into(), workload: hazard.name.into(), ..Key::default() };
    let failed = status.is_failure() || holds == Some(false);
    Some(Cell {
        hazard: Some(hazard.kind),
        holds,
        // A specimen has one flaw, so each fault is that flaw seen from another side.
        expected: is_fault && failed && candidate.origin == Origin::Specimen,
        repeat: failed.then(|| options.repeat(candidate, hazard)).flatten(),
        ..Cell::new(key, candidate.origin, status).because(detail.replace(char::is_control, " "))
    })
}
