//! One measured cell and the words that describe its outcome.

use crate::key::Key;
use crate::metric::Metric;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use std::ops::Not;
use strum::Display;

/// Where a cell's subject comes from.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// Part of tidbench and meant for use.
    Bundled,
    /// A published crate.
    Peer,
    /// A model of a design that is known to be faulty.
    Specimen,
    /// The user's own table, in C, C++ or Rust.
    Plugin,
    /// The same loop with no table.
    Floor,
}

/// How a cell ended.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// It ran and its answer was right.
    Ok,
    /// The strategy declined an id.
    Refused,
    /// Its answer was wrong.
    Wrong,
    /// Its process died.
    Crashed,
    /// It stopped making progress.
    Hung,
    /// This does not apply to the subject.
    Unsupported,
    /// It applies, but the machine or tidbench itself kept it from getting an answer.
    #[strum(serialize = "not judged")]
    Unjudged,
}

impl Status {
    /// Whether this is a wrong answer, a crash or a hang.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Wrong | Self::Crashed | Self::Hung)
    }

    /// Whether the cell ran, and so says something about its subject.
    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Unsupported | Self::Unjudged)
    }
}

/// What a hazard of `check` looks for.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HazardKind {
    /// Something no table may do.
    Fault,
    /// Something a table may or may not offer.
    Property,
}

/// What a cell is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// A table's speed and memory in a workload.
    Timing,
    /// A fault that a table may have.
    Hazard,
    /// A property that a table may have.
    Property,
    /// A fault that a policy of the GPU's signal ring may have.
    Ring,
    /// One case of a probe of a GPU runtime.
    Probe,
}

/// The gate's judgement, ordered from least to most in need of attention.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It does not apply to either side, or a rule excuses the head from it.
    #[strum(serialize = "not compared")]
    Skipped,
    /// No change beyond the threshold.
    Same,
    /// Only the head has the cell.
    Added,
    /// Only the base has the cell.
    Removed,
    /// Better by more than the threshold.
    Improved,
    /// The samples could not decide.
    Inconclusive,
    /// Evidence that was asked for could not be had.
    #[strum(serialize = "not judged")]
    Unjudged,
    /// Worse by more than the threshold.
    Regressed,
}

/// One piece of the gate's evidence about a cell.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// A metric's name, or `status`.
    pub metric: String,
    /// The base's figure.
    pub base: Option<f64>,
    /// The head's figure.
    pub head: Option<f64>,
    /// Head over base, with an interval for timings. Absent when the base is zero.
    pub ratio: Option<Metric>,
    /// What this evidence alone says.
    pub verdict: Verdict,
    /// The reason in words, where the figures do not give it.
    pub detail: Option<String>,
}

/// One subject at one point on the axes.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The point.
    #[serde(flatten)]
    pub key: Key,
    /// Where the subject comes from.
    pub origin: Origin,
    /// How the cell ended.
    pub status: Status,
    /// Why, in words.
    pub detail: Option<String>,
    /// The failure is the one that this specimen or policy exists to show.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub expected: bool,
    /// Some thread did not have a whole core of the fastest kind, so timings measure that too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub oversubscribed: bool,
    /// Set when `workload` names a hazard.
    pub hazard: Option<HazardKind>,
    /// Whether the subject has the property. Absent when it could not be probed.
    pub holds: Option<bool>,
    /// Lines to show as they are, such as the interleaving that led to a fault, or a backtrace.
    pub explanation: Option<String>,
    /// The hazard whose cell already reports the cause of this fault.
    pub same_cause_as: Option<String>,
    /// A command that repeats the cell.
    pub repeat: Option<String>,
    /// Figures by name; see [`crate::metric`].
    #[serde(default)]
    pub metrics: BTreeMap<String, Metric>,
    /// The gate's judgement: the gravest of `changes`.
    pub verdict: Option<Verdict>,
    /// What got worse, in a sentence, if the verdict is `regressed`.
    pub cause: Option<String>,
    /// What the gate compared: `status`, and the metrics that both sides had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// What each piece of the gate's evidence showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

impl Cell {
    /// A cell with no figures yet.
    pub fn new(key: Key, origin: Origin, status: Status) -> Self {
        Self {
            key,
            origin,
            status,
            detail: None,
            expected: false,
            oversubscribed: false,
            hazard: None,
            holds: None,
            explanation: None,
            same_cause_as: None,
            repeat: None,
            metrics: BTreeMap::new(),
            verdict: None,
            cause: None,
            evidence: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// What it is about.
    pub fn kind(&self) -> CellKind {
        match (self.hazard, self.key.strategy.is_empty()) {
            (None, false) => CellKind::Timing,
            (None, true) => CellKind::Probe,
            (Some(_), true) => CellKind::Ring,
            (Some(HazardKind::Fault), false) => CellKind::Hazard,
            (Some(HazardKind::Property), false) => CellKind::Property,
        }
    }

    /// Adds the reason for the status.
    pub fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// The value of a metric, if the cell has it.
    pub fn value(&self, metric: &str) -> Option<f64> {
        self.metrics.get(metric).map(|m| m.value)
    }

    /// Whether it failed in a way that it was not meant to.
    pub fn is_fault(&self) -> bool {
        self.status.is_failure() && !self.expected
    }

    /// Whether it should have had an answer, and has none.
    pub fn is_unjudged(&self) -> bool {
        self.verdict.map_or(self.status == Status::Unjudged, |verdict| verdict == Verdict::Unjudged)
    }
}
