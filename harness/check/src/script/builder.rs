//! Builds a list of steps, and runs it.

use super::model::{Model, replay};
use super::shrink;
use super::step::Step;
use crate::context::Context;
use crate::finding::Outcome;
use tidbench_child::doing;
use tidstore::Id;

/// Steps to take on a new table.
#[derive(Default)]
pub(crate) struct Script(pub(super) Vec<Step>);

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
    pub(crate) fn run(&self, context: &Context) -> Outcome {
        context.needs_ids()?;
        let narrate = |step: &Step, model: &Model| {
            doing(format_args!(
                "taking the step `{step}` with {} values in the table",
                model.len()
            ));
            true
        };
        replay(context, &self.0, narrate)
            .map_err(|(taken, finding)| shrink::smallest(context, &self.0[..taken], finding))
    }
}
