//! The child's side: one hazard on one candidate.

use crate::candidate::{Candidate, Implementation, PluginFiles};
use crate::context::{Context, Effort, audit_freed_memory};
use crate::finding::{Explanation, Finding, Outcome};
use crate::hazard::{Hazard, Heap, Method};
use crate::hazards::hazards;
use crate::{race, stacks, threads, watchdog};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::{io, panic, process};
use tidbench_heap::quarantine;
use tidbench_results::Origin;
use tidstore::Id;

#[derive(Serialize, Deserialize)]
pub(crate) enum Subject {
    /// A Rust table that the child has too.
    Known(String, Origin),
    Plugin(PluginFiles),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) subject: Subject,
    pub(crate) hazard: String,
    pub(crate) effort: Effort,
    /// The file for backtraces.
    pub(crate) stacks: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Passed {
    pub(crate) evidence: String,
    pub(crate) smallest_refused: Option<Id>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) outcome: Outcome<Passed>,
    pub(crate) explanation: Option<Explanation>,
}

/// Answers [`crate::run`], in a process that its launcher started, that has loaded no plug-in, and that
/// has no second thread yet. `candidates` are the Rust tables that it may be asked about.
pub fn serve(candidates: &[Candidate]) -> io::Result<()> {
    tidbench_child::serve(|question| {
        answer(candidates, question)
            .unwrap_or_else(|finding| Answer { outcome: Err(finding), explanation: None })
    })
}

fn answer(candidates: &[Candidate], question: Question) -> Outcome<Answer> {
    let implementation = match question.subject {
        Subject::Plugin(files) => Implementation::Plugin(files),
        Subject::Known(name, origin) => {
            let known =
                candidates.iter().find(|known| known.name() == name && known.origin() == origin);
            known
                .expect("the child builds the same candidates as its parent")
                .implementation
                .clone()
        }
    };
    let hazard = hazards().iter().find(|known| known.name == question.hazard);
    let hazard = hazard.expect("the child is the same program as its parent");

    stacks::start(&question.stacks)?;
    // Unwinding would leave other threads waiting, and a crash would pass for a hang.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::abort()
    }));
    let (conclusion, concluded) = mpsc::channel();
    let context = Arc::new(Context::new(implementation, question.effort, conclusion)?);
    let evidence = match hazard.method {
        Method::Search(plan) => race::search(&context, plan),
        Method::Sanitize(sanitizer, patterns) => race::sanitize(&context, sanitizer, patterns),
        Method::Calls(run) => start(&context, hazard, run).and_then(|()| {
            let evidence = watchdog::watch(&context, &concluded, hazard.longest_call)?;
            if context.answers.has_accepted() {
                Ok(evidence)
            } else {
                Err(Finding::refuses_everything())
            }
        }),
    };
    let smallest_refused = context.answers.smallest_refused();
    let outcome = evidence.map(|evidence| Passed { evidence, smallest_refused });
    Ok(Answer { outcome, explanation: context.take_explanation() })
}

fn start(context: &Arc<Context>, hazard: &Hazard, run: fn(&Context) -> Outcome<String>) -> Outcome {
    if hazard.heap == Heap::Metered {
        context.start_meter()?;
    }
    quarantine(hazard.heap == Heap::Quarantined);
    let context = Arc::clone(context);
    threads::builder().name(hazard.name.into()).spawn(move || {
        let outcome = run(&context);
        context.conclude(outcome.and_then(|evidence| audit_freed_memory().map(|()| evidence)));
    })?;
    Ok(())
}
