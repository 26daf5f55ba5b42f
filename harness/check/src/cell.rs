//! From a child's answer to what the results say.

use crate::candidate::Candidate;
use crate::child::{Answer, Passed};
use crate::finding::{Explanation, Finding, WHICH_HAD_EXITED};
use crate::hazard::Hazard;
use crate::options::Options;
use std::collections::HashMap;
use tidbench_results::text::printable;
use tidbench_results::{Cell, HazardKind, Key, Origin, Status};

pub(crate) struct Judged {
    pub(crate) cell: Cell,
    /// For a fault: words that are the same for other faults with the same cause.
    cause: Option<String>,
}

pub(crate) fn judge(
    candidate: &Candidate,
    hazard: &Hazard,
    options: &Options,
    answer: Answer,
) -> Judged {
    let is_fault = hazard.kind == HazardKind::Fault;
    let absent = if options.requires(hazard) { Status::Wrong } else { Status::Unsupported };
    let has_fault =
        matches!(answer.outcome, Err(Finding::Wrong(_) | Finding::Crashed(_) | Finding::Hung(_)));
    let (status, holds, detail) = match answer.outcome {
        Ok(Passed { evidence, smallest_refused: Some(id) }) if is_fault => {
            (Status::Refused, None, format!("it refused id {id} cleanly; {evidence}"))
        }
        Ok(passed) => (Status::Ok, (!is_fault).then_some(true), passed.evidence),
        Err(Finding::Wrong(what)) => (Status::Wrong, None, what),
        Err(Finding::Crashed(how)) => (Status::Crashed, None, how),
        Err(Finding::Hung(how)) => (Status::Hung, None, how),
        Err(Finding::Lacks(why)) => (absent, Some(false), why),
        Err(Finding::Unsupported(why)) => (absent, None, why),
        Err(Finding::Unjudged(why)) => (
            Status::Unjudged,
            None,
            format!("{why}; `--skip {}` leaves this hazard out", hazard.name),
        ),
    };
    let Explanation { text, cause } = answer.explanation.unwrap_or_default();
    let cause = has_fault.then(|| match detail.contains(WHICH_HAD_EXITED) {
        true => WHICH_HAD_EXITED.into(),
        false => cause.unwrap_or_else(|| detail.clone()),
    });
    let key =
        Key { strategy: candidate.name().into(), workload: hazard.name.into(), ..Key::default() };
    let cell = Cell {
        hazard: Some(hazard.kind),
        holds,
        // A specimen has one flaw, so each fault is that flaw seen from another side.
        expected: has_fault && candidate.origin() == Origin::Specimen,
        repeat: (status.is_failure() || holds == Some(false))
            .then(|| options.repeat(candidate, hazard))
            .flatten(),
        explanation: (!text.is_empty())
            .then(|| Vec::from_iter(text.lines().map(printable)).join("\n")),
        ..Cell::new(key, candidate.origin(), status).because(printable(&detail))
    };
    Judged { cell, cause }
}

/// Has each later fault of a table with a known cause point to the first, in place of explaining it.
pub(crate) fn report_each_cause_once(judged: impl Iterator<Item = Judged>) -> Vec<Cell> {
    let mut firsts = HashMap::new();
    let link = |Judged { mut cell, cause }| {
        if let Some(cause) = cause {
            let first = firsts
                .entry((cell.key.strategy.clone(), cause))
                .or_insert_with(|| cell.key.workload.clone());
            if *first != cell.key.workload {
                (cell.same_cause_as, cell.explanation) = (Some(first.clone()), None);
            }
        }
        cell
    };
    judged.map(link).collect()
}
