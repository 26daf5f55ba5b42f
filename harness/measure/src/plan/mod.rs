//! From what a user selected to the cells to measure.

mod grid;
mod suite;

pub use grid::{Grid, Threads};
pub use suite::{Effort, SUITES};

use crate::Listing;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use suite::Suite;
use tidbench_results::{Key, Origin, Shard, file, names};
use tidbench_trace::Trace;

/// The most running threads.
pub const MAX_THREADS: u32 = 10_000;
/// The most distinct ids.
pub const MAX_IDS: u32 = 1 << 24;
/// The most cells in one run.
const MAX_CELLS: usize = 200_000;

/// Why a selection cannot be run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadSelection {
    #[error(transparent)]
    Name(#[from] names::UnknownName),
    #[error("{axis} is {value}; choose from 1 to {most}")]
    Range { axis: &'static str, value: u32, most: u32 },
    #[error("that selects more than {MAX_CELLS} cells; name fewer values")]
    TooManyCells,
    #[error("{0} has no [[grid]] table; add one for each set of cells")]
    NoGrid(String),
    #[error("{0} is not a suite: {1}")]
    Suite(String, toml::de::Error),
    #[error("in {0}: {1}")]
    InSuite(String, Box<BadSelection>),
    #[error(transparent)]
    File(#[from] file::Error),
    #[error(transparent)]
    Trace(#[from] tidbench_trace::LoadError),
    #[error(transparent)]
    Gpu(#[from] tidbench_gpu::BadSetting),
}

/// A suite, and the axes that the user named.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// A built-in suite's name, or a file.
    pub suite: String,
    /// Each axis that has values here replaces that axis throughout the suite.
    pub axes: Grid,
}

/// Cells that differ only in their subject, and so are compared.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Group {
    /// All axes but the strategy.
    pub key: Key,
    /// The subjects.
    pub subjects: Vec<(String, Origin)>,
    /// How long to measure.
    pub effort: Effort,
    /// Whether the gate judges time here.
    pub timed: bool,
}

impl Group {
    /// Each cell's key and origin.
    pub fn cells(&self) -> impl Iterator<Item = (Key, Origin)> {
        self.subjects
            .iter()
            .map(|(name, origin)| (Key { strategy: name.clone(), ..self.key.clone() }, *origin))
    }
}

/// What to measure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// In the suite's order. No two have the same key.
    pub groups: Vec<Group>,
}

impl Plan {
    /// Equal for equal plans, on any machine.
    pub fn digest(&self, seed: u64) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.groups, seed).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// Keeps one shard's groups. They are dealt out in turn, which evens out their cost.
    pub fn keep(&mut self, shard: Shard) {
        self.groups = self
            .groups
            .drain(..)
            .skip(shard.index as usize - 1)
            .step_by(shard.count as usize)
            .collect();
    }
}

impl Selection {
    /// The cells, among `listings`.
    pub fn plan(&self, listings: &[Listing]) -> Result<Plan, BadSelection> {
        self.axes.check(listings)?;
        let suite = Suite::load(&self.suite, listings)?;
        let (mut groups, mut places, mut cells) = (Vec::<Group>::new(), HashMap::new(), 0);
        for (part, grid) in self.grids(&suite) {
            let subjects = self.subjects(&grid, listings);
            cells = grid.most_keys().saturating_mul(subjects.len()).saturating_add(cells);
            if cells > MAX_CELLS {
                return Err(BadSelection::TooManyCells);
            }
            for key in grid.keys()? {
                let place = *places.entry(key.clone()).or_insert(groups.len());
                match groups.get_mut(place) {
                    Some(group) => {
                        group.subjects =
                            group.subjects.iter().chain(&subjects).unique().cloned().collect()
                    }
                    None => groups.push(Group {
                        key,
                        subjects: subjects.clone(),
                        effort: part.effort,
                        timed: part.timed,
                    }),
                }
            }
        }
        Ok(Plan { groups })
    }

    /// The suite's grids with the named axes put in. A named workload keeps to the grids that have
    /// it, as their sizes suit it; if none has, it takes the first.
    fn grids<'a>(&self, suite: &'a Suite) -> Vec<(&'a suite::Part, Grid)> {
        let has =
            |part: &suite::Part, name: &str| part.grid.workloads().any(|workload| workload == name);
        let mut grids = Vec::new();
        for (place, part) in suite.parts.iter().enumerate() {
            let mut grid = part.grid.overridden_by(&self.axes);
            if !self.axes.workload.is_empty() {
                grid.workload.retain(|name| {
                    has(part, name) || place == 0 && !suite.parts.iter().any(|part| has(part, name))
                });
                if grid.workload.is_empty() {
                    continue;
                }
            }
            grids.push((part, grid));
        }
        grids
    }

    /// The named strategies, or all but the specimens; and always the user's own tables, with their floor.
    fn subjects(&self, grid: &Grid, listings: &[Listing]) -> Vec<(String, Origin)> {
        let wanted = |listing: &&Listing| {
            let is_named = grid.strategy.contains(&listing.name);
            is_named
                || grid.strategy.is_empty() && listing.origin != Origin::Specimen
                || self.axes.strategy.is_empty() && listing.origin == Origin::Plugin
        };
        listings
            .iter()
            .filter(wanted)
            .map(|listing| (listing.name.clone(), listing.origin))
            .collect()
    }
}

/// Reads a trace once, however many cells replay it.
pub(crate) fn load_trace(path: &str) -> Result<Arc<Trace>, tidbench_trace::LoadError> {
    static LOADED: Mutex<Vec<(String, Arc<Trace>)>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().expect("loading does not panic");
    if !loaded.iter().any(|(known, _)| known == path) {
        loaded.push((path.into(), Arc::new(Trace::load(path.as_ref())?)));
    }
    Ok(loaded.iter().find(|(known, _)| known == path).expect("it is loaded").1.clone())
}
