//! One run on one machine: the unit within which timings may be compared.

use crate::compare::Group;
use crate::words::{count, distinct};
use itertools::Itertools;
use tidbench_results::text::printable;
use tidbench_results::{Cell, CellKind, Origin, Results, RunKind};

/// The length at which commits are commonly abbreviated.
const SHORT_COMMIT: usize = 10;

#[derive(Debug)]
pub struct Run {
    pub results: Results,
    pub kind: RunKind,
    /// How many shards were joined to make it.
    pub parts: usize,
}

impl Run {
    pub fn new(mut results: Results, parts: usize) -> Self {
        results.cells = results.cells.into_iter().unique_by(|cell| cell.key.clone()).collect();
        // The user's own tables come first in whatever lists cells.
        results.cells.sort_by_key(|cell| cell.origin != Origin::Plugin);
        Self { kind: results.kind(), results, parts }
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell> + Clone {
        self.results.cells.iter()
    }

    /// The cells that rank strategies. A gate's are left out: it pairs base with head, and not one
    /// strategy with another.
    pub fn measurements(&self) -> impl Iterator<Item = &Cell> + Clone {
        self.cells().filter(|cell| self.kind != RunKind::Gate && cell.kind() == CellKind::Timing)
    }

    pub fn groups(&self) -> Vec<Group<'_>> {
        Group::all(self.measurements())
    }

    /// Runs with the same hardware share a history, and shards with it can be joined.
    pub fn hardware(&self) -> String {
        hardware(&self.results)
    }

    pub fn commit(&self) -> String {
        let commit = &self.results.build.commit;
        let (digest, rest) = commit.split_at(commit.find('-').unwrap_or(commit.len()));
        let is_digest = digest.bytes().all(|b| b.is_ascii_hexdigit());
        match digest.get(..SHORT_COMMIT) {
            Some(short) if is_digest => format!("{short}{rest}"),
            _ => commit.clone(),
        }
    }

    pub fn is_of_plugins(&self) -> bool {
        let tables = self.cells().map(|cell| cell.origin).filter(|&origin| origin != Origin::Floor);
        tables.dedup().eq([Origin::Plugin])
    }

    pub fn title(&self) -> String {
        let what = match self.kind {
            RunKind::Gate => "Gate",
            RunKind::Comparison => "Comparison",
            RunKind::Advice => "Advice",
            RunKind::Measurement if self.is_of_plugins() => "Measurements of plug-ins",
            RunKind::Measurement => "Measurements",
            RunKind::Check => "Hazards",
            RunKind::Probe => {
                &format!("GPU {} probe", distinct(self.cells().map(|cell| &cell.key.workload)))
            }
        };
        let gpu = self.results.machine.gpu.iter().map(|gpu| format!(", {gpu}")).join("");
        format!("{what} on {}{gpu}", self.hardware())
    }
}

pub fn hardware(results: &Results) -> String {
    let machine = &results.machine;
    format!("{}, {}", printable(&machine.cpu), count(machine.cores as usize, "core"))
}
