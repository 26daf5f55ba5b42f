//! Suites: TOML files of grids.

use super::error::BadSelection;
use super::grid::Grid;
use crate::contender::Listing;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;
use tidbench_results::{Origin, axis, file, names};

/// The built-in suites: name, a line about it, and text.
pub const SUITES: [(&str, &str, &str); 5] = [
    (
        "quick",
        "every workload and pattern, in under a minute",
        include_str!("../../suites/quick.toml"),
    ),
    (
        "full",
        "more sizes, thread counts and GPU settings: the published run",
        include_str!("../../suites/full.toml"),
    ),
    (
        "compare",
        "what `compare` measures: dense and kernel ids, and up to 10,000 threads",
        include_str!("../../suites/compare.toml"),
    ),
    (
        "gate",
        "what the gate judges by default: every workload, at sizes that take seconds",
        include_str!("../../suites/gate.toml"),
    ),
    (
        "targets",
        "the cells that the speed and memory targets are judged on",
        include_str!("../../suites/targets.toml"),
    ),
];

const MAX_PROCESSES: u32 = 1000;
const MAX_SAMPLES: u32 = 10_000;
const MAX_SAMPLE_US: u32 = 1_000_000;

/// How long each cell is measured.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Effort {
    /// Fresh processes.
    pub processes: NonZeroU32,
    /// Samples from each.
    pub samples: NonZeroU32,
    /// The length of a sample, in microseconds.
    pub sample_us: NonZeroU32,
}

impl Default for Effort {
    fn default() -> Self {
        let [processes, samples, sample_us] =
            [6, 3, 500].map(|n| NonZeroU32::new(n).expect("it is not zero"));
        Self { processes, samples, sample_us }
    }
}

impl Effort {
    /// The length of a sample.
    pub fn sample_length(&self) -> Duration {
        Duration::from_micros(self.sample_us.get().into())
    }

    fn check(&self) -> Result<(), BadSelection> {
        let limits = [
            ("processes", self.processes, MAX_PROCESSES),
            ("samples", self.samples, MAX_SAMPLES),
            ("sample-us", self.sample_us, MAX_SAMPLE_US),
        ];
        Ok(limits
            .into_iter()
            .try_for_each(|(name, value, most)| axis::within(name, value.get().into(), most))?)
    }
}

pub(super) struct Suite {
    /// Whose tables a grid has if it names none.
    pub(super) origins: Vec<Origin>,
    /// Whether the gate also checks the tables.
    pub(super) checks: bool,
    pub(super) parts: Vec<Part>,
}

/// A grid, and how to measure it.
pub(super) struct Part {
    pub(super) grid: Grid,
    pub(super) effort: Effort,
    pub(super) timed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Text {
    #[serde(default)]
    effort: Effort,
    #[serde(default)]
    check: bool,
    origin: Option<Vec<Origin>>,
    #[serde(default)]
    grid: Vec<toml::Table>,
}

impl Part {
    fn parse(mut table: toml::Table, effort: Effort) -> Result<Self, toml::de::Error> {
        let effort = table.remove("effort").map_or(Ok(effort), toml::Value::try_into)?;
        let timed = table.remove("timed").map_or(Ok(true), toml::Value::try_into)?;
        Ok(Self { grid: table.try_into()?, effort, timed })
    }
}

impl Suite {
    pub(super) fn load(name: &str, listings: &[Listing]) -> Result<Self, BadSelection> {
        let text = match names::find("suite", name, SUITES, |suite| suite.0) {
            Ok((.., text)) => text.into(),
            Err(unknown) if !name.contains(['.', '/']) && !Path::new(name).exists() => {
                return Err(unknown.into());
            }
            Err(_) => file::read_text(name.as_ref())?,
        };
        let malformed = |e| BadSelection::Suite(name.into(), e);
        let Text { effort, check: checks, origin, grid } =
            toml::from_str(&text).map_err(malformed)?;
        let parts = grid
            .into_iter()
            .map(|table| Part::parse(table, effort))
            .collect::<Result<Vec<_>, _>>()
            .map_err(malformed)?;
        if parts.is_empty() {
            return Err(BadSelection::NoGrid(name.into()));
        }
        let check = |part: &Part| part.effort.check().and_then(|()| part.grid.check(listings));
        parts
            .iter()
            .try_for_each(check)
            .map_err(|e| BadSelection::InSuite(name.into(), Box::new(e)))?;
        let all_but_specimens = [Origin::Bundled, Origin::Peer, Origin::Plugin, Origin::Floor];
        Ok(Self { origins: origin.unwrap_or(all_but_specimens.into()), checks, parts })
    }
}
