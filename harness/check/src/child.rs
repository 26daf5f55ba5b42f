//! The child's side: one hazard on one candidate.

use crate::finding::{Finding, Outcome};
use crate::hazard::Heap;
use crate::probe::{Probe, audit_freed_memory};
use crate::table::Mark;
use crate::{Candidate, hazards, race};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, panic, process, thread};
use tidbench_heap::{Meter, quarantine};
use tidbench_results::Origin;
use tidstore::Id;

#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) candidate: (String, Origin),
    pub(crate) hazard: String,
    pub(crate) seed: u64,
    pub(crate) time_cap: Duration,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Passed {
    pub(crate) evidence: String,
    pub(crate) smallest_refused: Option<Id>,
}

/// As much as a C program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Answers [`crate::run`], in a process that its launcher started and that has no second thread yet.
pub fn serve(candidates: &[Candidate]) -> io::Result<()> {
    tidbench_child::serve(|question| answer(candidates, question))
}

fn answer(candidates: &[Candidate], question: Question) -> Outcome<Passed> {
    let (name, origin) = question.candidate;
    let candidate = candidates.iter().find(|known| known.name() == name && known.origin == origin);
    let candidate = candidate.expect("the child builds the same candidates as its parent");
    let hazard = hazards().iter().find(|known| known.name == question.hazard);
    let hazard = hazard.expect("the child is the same program as its parent");

    race::explain_crashes();
    // Unwinding would leave other threads waiting, and a crash would pass for a hang.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::abort()
    }));
    let meter = (hazard.heap == Heap::Metered).then(Meter::start).transpose()?;
    quarantine(hazard.heap == Heap::Quarantined);
    let (conclusion, concluded) = mpsc::channel();
    let probe = Arc::new(Probe::new(candidate.clone(), question.seed, meter, conclusion));
    let shared = Arc::clone(&probe);
    thread::Builder::new().name(hazard.name.into()).stack_size(STACK_BYTES).spawn(move || {
        let outcome = (hazard.run)(&shared);
        shared.conclude(outcome.and_then(|evidence| audit_freed_memory().map(|()| evidence)));
    })?;

    let too_slow = |_| {
        Finding::Unjudged(format!(
            "the table was still at work after {:?}, the most that a hazard gets",
            question.time_cap
        ))
    };
    let mut evidence = concluded.recv_timeout(question.time_cap).map_err(too_slow)??;
    if !probe.answers.has_accepted() && !accepts_any_id(&probe) {
        return Err(Finding::Unjudged("the table refused every id".into()));
    }
    if probe.was_cut_short() {
        evidence += "; time ran out before the rest";
    }
    Ok(Passed { evidence, smallest_refused: probe.answers.smallest_refused() })
}

/// A hazard may use only ids that a working table refuses.
fn accepts_any_id(probe: &Probe) -> bool {
    let accepts = |id| probe.table().set(id, Mark::nth(0)).is_some();
    probe.about().by_id && (0..16).any(|power| accepts((1 << power) - 1))
}
