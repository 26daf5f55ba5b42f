//! The base or the head.

use crate::CannotGate;
use crate::hazards::Checker;
use std::collections::{BTreeMap, HashMap};
use tidbench_measure::{Jobs, Plan, Workers, workload};
use tidbench_results::{Build, Cell, CellKind, Key, Metric, Origin, Verdict, metric};

/// Where a side's cells come from.
pub enum Source {
    /// A program that measures them now.
    Live(Workers, Plan),
    /// An earlier run, which is trusted for statuses and exact figures only.
    Stored(Vec<Cell>),
}

/// One side of a comparison.
pub struct Side {
    /// Its cells.
    pub source: Source,
    /// How it was built.
    pub build: Build,
    /// Instructions per operation, counted separately.
    pub instructions: HashMap<Key, Metric>,
    /// How to run `check` on it, unless it is stored.
    pub checker: Option<Box<dyn Checker>>,
    /// Why it is not a whole run, if it is not.
    pub gap: Option<String>,
}

impl Side {
    pub(crate) fn workers(&self) -> Option<&Workers> {
        if let Source::Live(workers, _) = &self.source { Some(workers) } else { None }
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        if let Source::Live(_, plan) = &self.source { Some(plan) } else { None }
    }

    /// The cells to be measured, each with whether its time is judged.
    pub(crate) fn planned(&self) -> Vec<(Key, Origin, bool)> {
        let Source::Live(_, plan) = &self.source else { return Vec::new() };
        plan.groups
            .iter()
            .flat_map(|group| group.cells().map(|(key, origin)| (key, origin, group.timed)))
            .collect()
    }

    /// Every cell, with its status and exact figures.
    pub(crate) fn cells(
        &self,
        jobs: &mut Jobs,
        mut step: impl FnMut(),
    ) -> Result<BTreeMap<Key, Cell>, CannotGate> {
        let mut cells: Vec<Cell> = match &self.source {
            // A gate's results hold the head's cells, and those that only its base had.
            Source::Stored(cells) => cells
                .iter()
                .filter(|cell| cell.verdict != Some(Verdict::Removed))
                .map(|cell| {
                    let key = match cell.kind() {
                        CellKind::Timing => workload::with_defaults(cell.key.clone()),
                        _ => cell.key.clone(),
                    };
                    Cell { key, verdict: None, cause: None, changes: Vec::new(), ..cell.clone() }
                })
                .collect(),
            Source::Live(workers, _) => {
                let measure =
                    |(key, origin, _)| workers.exact(jobs, &key, origin).inspect(|_| step());
                self.planned()
                    .into_iter()
                    .map(measure)
                    .collect::<Option<_>>()
                    .ok_or(CannotGate::Interrupted)?
            }
        };
        for cell in &mut cells {
            cell.metrics.extend(
                self.instructions
                    .get(&cell.key)
                    .map(|count| (metric::INSTRUCTIONS.into(), count.clone())),
            );
            if cell.value(metric::INSTRUCTIONS) == Some(0.0) {
                return Err(CannotGate::ZeroInstructions(cell.key.to_string()));
            }
        }
        Ok(cells.into_iter().map(|cell| (cell.key.clone(), cell)).collect())
    }
}
