//! From how a child ended to what the results say.

use crate::child::Passed;
use crate::finding::{Finding, Outcome};
use crate::race::INTERRUPTION;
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
    let unjudged = |why| {
        (Status::Unjudged, None, format!("{why}; `--skip {}` leaves this hazard out", hazard.name))
    };
    let absent = if options.requires(hazard) { Status::Wrong } else { Status::Unsupported };
    let (status, holds, detail) = match answer {
        Ok(Ok(Passed { evidence, smallest_refused: Some(id) })) if is_fault => {
            (Status::Refused, None, format!("it refused id {id} cleanly; {evidence}"))
        }
        Ok(Ok(passed)) => (Status::Ok, (!is_fault).then_some(true), passed.evidence),
        Ok(Err(Finding::Lacks(why))) => (absent, Some(false), why),
        Ok(Err(Finding::Unsupported(why))) => (absent, None, why),
        Ok(Err(Finding::Unjudged(why))) | Err(Failure::Machine(why)) => unjudged(why),
        Ok(Err(Finding::Wrong(what))) => (Status::Wrong, None, what),
        Err(Failure::Crashed(how) | Failure::OutOfMemory(how)) if how.contains(INTERRUPTION) => {
            (absent, Some(false), how)
        }
        Err(Failure::Crashed(how) | Failure::OutOfMemory(how)) => (Status::Crashed, None, how),
        Err(Failure::Hung(how)) if how.contains(INTERRUPTION) => (absent, Some(false), how),
        Err(Failure::Hung(how)) => (Status::Hung, None, how),
        Err(Failure::Interrupted) => return None,
    };
    let key =
        Key { strategy: candidate.name().into(), workload: hazard.name.into(), ..Key::default() };
    let failed = status.is_failure() || holds == Some(false);
    Some(Cell {
        hazard: Some(hazard.kind),
        holds,
        // A specimen has one flaw, so each fault is that flaw seen from another side.
        expected: status.is_failure()
            && !options.requires(hazard)
            && candidate.origin == Origin::Specimen,
        repeat: failed.then(|| options.repeat(candidate, hazard)).flatten(),
        ..Cell::new(key, candidate.origin, status).because(detail.replace(char::is_control, " "))
    })
}
