//! From what a user selected to the cells to measure.

mod error;
mod grid;
mod product;
mod suite;
#[cfg(test)]
mod tests;

pub use error::BadSelection;
pub use grid::{Grid, choices};
pub use suite::{Effort, SUITES};

use crate::contender::Listing;
use error::MAX_CELLS;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use suite::Suite;
use tidbench_results::{Key, Origin, Shard, file};

/// A suite, and the axes that the user named.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// A built-in suite's name, or a file.
    pub suite: String,
    /// Each axis that has values here replaces that axis throughout the suite.
    pub axes: Grid,
}

/// Cells that differ only in their subject, and so are compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// Whether the gate also checks the tables.
    #[serde(default)]
    pub checks: bool,
    /// Whether the build that made the plan can measure stalls. The gate's base may be too old to.
    #[serde(default)]
    pub measures_stalls: bool,
}

impl Plan {
    /// Equal for equal plans, on any machine.
    pub fn digest(&self, seed: u64) -> String {
        file::digest(serde_json::to_vec(&(&self.groups, seed)).expect("a plan is plain data"))
    }

    /// Keeps one shard's groups. They are dealt out in turn, which evens out their cost.
    pub fn keep(&mut self, shard: Shard) {
        self.checks &= shard.index == 1;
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
            let subjects = self.subjects(&suite, &grid, listings);
            let keys = grid.keys()?;
            cells += keys.len() * subjects.len();
            if cells > MAX_CELLS {
                return Err(BadSelection::TooManyCells);
            }
            for key in keys {
                let place = *places.entry(key.clone()).or_insert(groups.len());
                match groups.get_mut(place) {
                    Some(group) => {
                        group.timed |= part.timed;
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
        Ok(Plan {
            groups,
            checks: suite.checks && self.axes.workload.is_empty(),
            measures_stalls: true,
        })
    }

    /// The suite's grids with the named axes put in. A named workload keeps to the grids that have
    /// it, as their sizes suit it; if none has, it takes the first.
    fn grids<'a>(&self, suite: &'a Suite) -> Vec<(&'a suite::Part, Grid)> {
        let has = |part: &suite::Part, name: &str| {
            part.grid.workloads().any(|workload| workload.name == name)
        };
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

    /// The named strategies, or those of the suite's origins; and the user's own tables unless others are named.
    fn subjects(&self, suite: &Suite, grid: &Grid, listings: &[Listing]) -> Vec<(String, Origin)> {
        let wanted = |listing: &&Listing| {
            let is_named = grid.strategy.contains(&listing.name);
            is_named
                || grid.strategy.is_empty() && suite.origins.contains(&listing.origin)
                || self.axes.strategy.is_empty() && listing.origin == Origin::Plugin
        };
        listings
            .iter()
            .filter(wanted)
            .map(|listing| (listing.name.clone(), listing.origin))
            .collect()
    }
}
