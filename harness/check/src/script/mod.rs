//! Steps taken one at a time, on a table and on a model of it.

mod ascend;
mod model;
mod shrink;

pub(crate) use ascend::ascend;

use crate::finding::{Finding, Outcome};
use crate::probe::{Probe, audit_freed_memory};
use model::Model;
use std::fmt;
use tidbench_child::doing;
use tidstore::Id;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Get(Id),
    /// Stores a value that no other step does.
    Set(Id),
    /// Stores the value that every such step does.
    SetAlike(Id),
    Clear(Id),
    Visit,
    /// The next step is taken by a new thread.
    Elsewhere,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Get(id) => write!(f, "get {id}"),
            Self::Set(id) => write!(f, "set {id}"),
            Self::SetAlike(id) => write!(f, "set {id} to value 0"),
            Self::Clear(id) => write!(f, "clear {id}"),
            Self::Visit => f.write_str("visit"),
            Self::Elsewhere => f.write_str("change threads for one step"),
        }
    }
}

/// Builds a list of steps.
#[derive(Default)]
pub(crate) struct Script(Vec<Step>);

impl Script {
    pub(crate) fn then(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.0.extend(steps);
        self
    }

    /// Sets each id, with a look before and after.
    pub(crate) fn set(self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.then(ids.into_iter().flat_map(|id| [Step::Get(id), Step::Set(id), Step::Get(id)]))
    }

    /// Clears each id, with a look after.
    pub(crate) fn clear(self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.then(ids.into_iter().flat_map(|id| [Step::Clear(id), Step::Get(id)]))
    }

    pub(crate) fn get(self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.then(ids.into_iter().map(Step::Get))
    }

    /// Gets each id, then visits.
    pub(crate) fn review(self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.get(ids).then([Step::Visit])
    }

    /// Takes the steps on a new table. A wrong answer comes with the fewest steps found to show it.
    pub(crate) fn run(&self, probe: &Probe) -> Outcome {
        probe.needs_ids()?;
        let narrate = |step: &Step, model: &Model| {
            doing(format_args!(
                "taking the step `{step}` with {} values in the table",
                model.len()
            ));
            true
        };
        replay(probe, &self.0, narrate)
            .map_err(|(taken, finding)| shrink::smallest(probe, &self.0[..taken], finding))
    }
}

/// Takes steps while `proceed` says so. An error has the number of steps that it took.
fn replay(
    probe: &Probe,
    steps: &[Step],
    proceed: impl Fn(&Step, &Model) -> bool,
) -> Result<(), (usize, Finding)> {
    let mut model = Model::new(probe);
    for (before, step) in steps.iter().enumerate() {
        if !proceed(step, &model) {
            break;
        }
        model.take(*step).map_err(|finding| (before + 1, finding))?;
    }
    model.destroy();
    audit_freed_memory().map_err(|finding| (steps.len(), finding))
}
