//! The one conclusion of a run. The terminal, the page, the exports and the exit status all show it.

use crate::cell::{Cell, CellKind, Origin, Verdict};
use crate::run::{Results, RunKind};

/// How a run came out, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    /// All that was asked for was judged, and found good.
    Passed,
    /// Nothing bad was found, but something that was asked for was not judged.
    Unjudged,
    /// A fault or a regression was found.
    Failed,
}

impl RunKind {
    /// Whether `cell` fails a run of this kind.
    pub fn is_failed_by(self, cell: &Cell) -> bool {
        match self {
            Self::Gate => cell.verdict == Some(Verdict::Regressed),
            // A table that lacks a property which the user wished for is ruled out, not faulty.
            Self::Advice => cell.is_fault() && cell.kind() == CellKind::Timing,
            Self::Comparison | Self::Measurement | Self::Check | Self::Probe => cell.is_fault(),
        }
    }
}

impl Results {
    /// How the run came out.
    pub fn conclusion(&self) -> Conclusion {
        let kind = self.kind();
        if self.cells.iter().any(|cell| kind.is_failed_by(cell)) {
            Conclusion::Failed
        } else if self.gaps().is_empty() {
            Conclusion::Passed
        } else {
            Conclusion::Unjudged
        }
    }

    /// Each reason why finding nothing would not be a pass.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = self.unjudged.clone();
        if self.run.partial {
            gaps.push("the run did not finish, and holds only the cells that had".into());
        }
        let mut unjudged = self.cells.iter().filter(|cell| cell.is_unjudged());
        if let Some(first) = unjudged.next() {
            let changes = first.changes.iter().filter(|change| change.verdict == Verdict::Unjudged);
            let why = changes.map(|change| &change.detail).chain([&first.detail]).flatten().next();
            let which = match unjudged.count() {
                0 => format!("{} was not judged", first.key),
                more => format!("{} cells were not judged, first {}", more + 1, first.key),
            };
            gaps.push(why.map_or(which.clone(), |why| format!("{which}: {why}")));
        }
        if gaps.is_empty() {
            gaps.extend(self.why_it_has_no_answer().map(String::from));
        }
        gaps
    }

    fn why_it_has_no_answer(&self) -> Option<&'static str> {
        let is_compared = |cell: &Cell| {
            !matches!(cell.verdict, Some(Verdict::Added | Verdict::Removed | Verdict::Skipped))
        };
        let has_tables = self.cells.iter().any(|cell| cell.origin != Origin::Floor);
        let is_answer = |cell: &Cell| {
            let is_beside_the_point = has_tables && cell.origin == Origin::Floor;
            (cell.status.is_judged() || cell.holds.is_some()) && !is_beside_the_point
        };
        match self.kind() {
            RunKind::Gate => (!self.cells.iter().any(is_compared)).then_some("nothing was compared"),
            RunKind::Comparison => (self.recommended.is_none() && !self.cells.iter().any(Cell::is_fault)).then_some("every table was ruled out"),
            RunKind::Advice => self.recommended.is_none().then_some(
                "no table meets every condition; loosen --max-bytes or --require, or name a --scheme",
            ),
            _ if self.cells.is_empty() && self.run.shard.is_some() => {
                Some("nothing was measured, as there are more shards than groups of cells")
            }
            _ => (!self.cells.iter().any(is_answer))
                .then_some("nothing was measured: nothing that was selected applies to these tables"),
        }
    }
}
