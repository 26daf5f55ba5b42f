//! A whole results file: the cells, and where and how they were measured.

use crate::cell::{Cell, CellKind};
use crate::topology::Topology;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use std::ops::Not;

/// The version of the results format that this build writes.
pub const FORMAT: u32 = 1;

/// The contents of `results.json`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// See [`FORMAT`].
    pub format: u32,
    /// Where it was measured.
    pub machine: Machine,
    /// What was measured.
    pub build: Build,
    /// How it was measured.
    #[serde(default)]
    pub run: Run,
    /// The library behind each peer that was measured, with its version.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub versions: BTreeMap<String, String>,
    /// The table that `advise` or `compare` recommends.
    pub recommended: Option<String>,
    /// Conclusions and caveats in words, from the command that measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What was asked for and not judged, apart from the cells that say so themselves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unjudged: Vec<String>,
    /// The measurements.
    pub cells: Vec<Cell>,
}

impl Results {
    /// Results with no cells yet.
    pub fn new(machine: Machine, build: Build, run: Run) -> Self {
        Self {
            format: FORMAT,
            machine,
            build,
            run,
            versions: BTreeMap::new(),
            recommended: None,
            notes: Vec::new(),
            unjudged: Vec::new(),
            cells: Vec::new(),
        }
    }

    /// The question that the run answers. Files that do not state it show it by their cells.
    pub fn kind(&self) -> RunKind {
        let any = |test: fn(&Cell) -> bool| self.cells.iter().any(test);
        let verb = self.run.command.split_whitespace().nth(1);
        match self.run.kind {
            Some(kind) => kind,
            None if verb == Some("gate") || any(|cell| cell.verdict.is_some()) => RunKind::Gate,
            None if verb == Some("advise") || self.recommended.is_some() => RunKind::Advice,
            None if any(|cell| cell.hazard.is_some()) => RunKind::Check,
            None if self.cells.is_empty() || any(|cell| cell.kind() == CellKind::Timing) => {
                RunKind::Measurement
            }
            None => RunKind::Probe,
        }
    }
}

/// The question that a run answers, in the order that a page presents them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunKind {
    /// Did the head get worse?
    Gate,
    /// Which of these tables should be taken?
    Comparison,
    /// Which table suits a trace?
    Advice,
    /// How fast and how large is each table?
    Measurement,
    /// Is each table correct?
    Check,
    /// How does a GPU runtime behave?
    Probe,
}

/// The machine of a run.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Machine {
    /// The processor's name.
    pub cpu: String,
    /// Physical cores of the fastest kind that the run could use, within any quota.
    pub cores: u32,
    /// All the CPUs that it could use.
    pub topology: Option<Topology>,
    /// The kernel's name and release.
    pub os: Option<String>,
    /// The GPU's name with the versions of its runtime and driver, if the run used one.
    pub gpu: Option<String>,
}

/// The program of a run.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// The compiler's version line.
    pub rustc: String,
    /// The source's commit, or `unknown` outside a checkout.
    pub commit: String,
    /// The target triple.
    pub target: Option<String>,
}

/// The circumstances of a run.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// See [`Results::kind`].
    pub kind: Option<RunKind>,
    /// The command line, quoted for a shell.
    pub command: String,
    /// When it started, in RFC 3339 form and UTC.
    pub started: String,
    /// How long it took.
    pub seconds: f64,
    /// The seed of its ids and orders.
    pub seed: u64,
    /// A digest of all the selected cells, before sharding. Shards of one run share it.
    pub selection: Option<String>,
    /// A digest of the program and plug-ins that measured. Only the same ones resume a partial run.
    pub program: Option<String>,
    /// Which part of the selection this is.
    pub shard: Option<Shard>,
    /// It did not finish, and holds only the cells that had finished.
    #[serde(skip_serializing_if = "Not::not")]
    pub partial: bool,
}

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part.
    pub index: u32,
    /// Of how many.
    pub count: u32,
}
