//! A subject with its workloads compiled for it, and its type erased.

use crate::floor::Floor;
use crate::inputs::Inputs;
use crate::workload::{self, Trial};
use crate::{Fault, Job, feasible};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use tidbench_results::Origin;
use tidstore::subject::{About, Subject};

/// How a contender is shown and selected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The name in commands and results.
    pub name: String,
    /// Where it comes from.
    pub origin: Origin,
    /// Its design, in a line.
    pub design: String,
}

type MakeTrial = dyn Fn(Inputs) -> Result<Box<dyn Trial>, Fault> + Send + Sync;

/// Something that can be measured.
pub struct Contender {
    about: About,
    origin: Origin,
    trial: Box<MakeTrial>,
}

impl Contender {
    /// Compiles every workload for `subject`.
    pub fn new<S: Subject>(subject: impl Into<Arc<S>>, origin: Origin) -> Self {
        let subject = subject.into();
        Self {
            about: subject.about(),
            origin,
            trial: Box::new(move |inputs| workload::trial(subject.clone(), inputs)),
        }
    }

    /// The same loops with no table.
    pub fn floor() -> Self {
        Self { about: Floor.about(), origin: Origin::Floor, trial: Box::new(workload::floor_trial) }
    }

    /// Gives it another name in commands and results.
    pub fn rename(&mut self, name: &str) {
        self.about.name = name.into();
    }

    /// Makes every workload unsupported, for this reason.
    pub fn rule_out(&mut self, why: &'static str) {
        self.trial = Box::new(move |_| Err(Fault::skipped(why)));
    }

    /// Its name and description.
    pub fn listing(&self) -> Listing {
        Listing {
            name: self.about.name.clone(),
            origin: self.origin,
            design: self.about.design.clone(),
        }
    }

    pub(crate) fn about(&self) -> &About {
        &self.about
    }

    pub(crate) fn trial(&self, job: &Job) -> Result<Box<dyn Trial>, Fault> {
        let workload = workload::of(&job.key)?;
        feasible::for_subject(workload, &self.about, self.origin)?;
        let inputs = Inputs::new(job, self.about.clone(), self.origin)?;
        feasible::on_machine(workload, &inputs, job.memory)?;
        (self.trial)(inputs)
    }
}
