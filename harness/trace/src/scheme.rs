//! The ways in which a profiler can number threads.

use serde::{Deserialize, Serialize};

/// How threads get the ids that index a table.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "`description` says what each variant means")]
pub enum Scheme {
    Kernel,
    Counter,
    Recycled,
}

impl Scheme {
    /// One line for help text and reports.
    pub fn description(self) -> &'static str {
        match self {
            Self::Kernel => "the kernel's thread ids, as gettid returns them",
            Self::Counter => "a counter from 0 that never reuses an id",
            Self::Recycled => "the lowest id from 0 that no live thread holds",
        }
    }
}
