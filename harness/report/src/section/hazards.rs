//! What `check` found.

use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use crate::words::{self, count, distinct};
use itertools::Itertools;
use std::collections::HashMap;
use tidbench_results::{Cell, CellKind, Conclusion, Status};

/// More subjects than this make a table too wide for a terminal.
const MOST_COLUMNS: usize = 7;

/// Hazards against the subjects that they were tried on.
pub struct Matrix<'a> {
    pub title: &'static str,
    /// The first cell of each subject, which gives its name.
    pub subjects: Vec<&'a Cell>,
    pub hazards: Vec<&'a str>,
    cells: HashMap<(String, &'a str), &'a Cell>,
}

impl<'a> Matrix<'a> {
    /// Tables and GPU rings share no hazard, so each has matrices of its own.
    pub fn all(run: &'a Run) -> Vec<Self> {
        let kinds = [
            ("Faults", CellKind::Hazard),
            ("Properties", CellKind::Property),
            ("GPU faults", CellKind::Ring),
        ];
        let cells = |kind| run.cells().filter(|cell| cell.kind() == kind).collect();
        let matrices = kinds.map(|(title, kind)| Self::new(title, cells(kind)));
        matrices.into_iter().filter(|matrix| !matrix.cells.is_empty()).collect()
    }

    fn new(title: &'static str, cells: Vec<&'a Cell>) -> Self {
        let place = |cell: &&'a Cell| (words::subject(&cell.key), cell.key.workload.as_str());
        let gravest = cells.iter().copied().into_grouping_map_by(place);
        Self {
            title,
            subjects: cells.iter().copied().unique_by(|cell| words::subject(&cell.key)).collect(),
            hazards: cells.iter().map(|cell| cell.key.workload.as_str()).unique().collect(),
            cells: gravest.max_by_key(|_, cell| {
                (cell.is_fault(), cell.is_unjudged(), cell.status.is_failure())
            }),
        }
    }

    pub fn cell(&self, subject: &Cell, hazard: &'a str) -> Option<&'a Cell> {
        self.cells.get(&(words::subject(&subject.key), hazard)).copied()
    }
}

/// A hazard's outcome in one word. Capitals mark what fails the check.
pub fn outcome(cell: &Cell) -> String {
    let word = match (cell.holds, cell.status) {
        (Some(true), _) => "yes".into(),
        (Some(false), _) => "no".into(),
        (None, Status::Unsupported) => "-".into(),
        (None, status) => status.to_string(),
    };
    if cell.is_fault() { word.to_uppercase() } else { word }
}

pub const KEY: &str = "Capitals fail the check. A failure in small letters is the one that a \
    specimen or policy exists to show, and - marks a hazard that does not apply.";

const COVERED: &str = "What was covered";

const BLIND_SPOTS: &str = "A search for races is a sample: up to three threads race, with up to five \
    calls each and three preemptions. It cannot see a memory order that is too weak, which takes \
    ThreadSanitizer and so the source, and it does not schedule threads that the table starts itself.";

/// The faults that were found, and in which subjects.
pub fn tally(run: &Run) -> String {
    let faults = run.cells().filter(|cell| cell.is_fault()).collect_vec();
    if !faults.is_empty() {
        let faulty = distinct(faults.iter().map(|cell| words::subject(&cell.key)));
        let causes = faults.iter().filter(|cell| cell.same_cause_as.is_none()).count();
        return format!("{} in {faulty}", count(causes, "fault"));
    }
    let judged = run.cells().filter(|cell| cell.status.is_judged() || cell.holds.is_some());
    let subjects = match judged.map(|cell| words::subject(&cell.key)).unique().exactly_one() {
        Ok(only) => only,
        Err(all) => count(all.count(), "subject"),
    };
    match run.cells().filter(|cell| cell.status.is_failure()).count() {
        _ if run.results.conclusion() != Conclusion::Passed => "some hazards have no answer".into(),
        0 => format!("no fault in {subjects}"),
        expected => format!("no fault in {subjects}, beyond {expected} expected"),
    }
}

pub fn blocks(run: &Run) -> Vec<Block> {
    let mut blocks = Vec::new();
    for matrix in Matrix::all(run) {
        let columns = matrix.subjects.len().div_ceil(matrix.subjects.len().div_ceil(MOST_COLUMNS));
        let tables =
            matrix.subjects.chunks(columns).filter_map(|subjects| table(&matrix, subjects));
        blocks.extend(headed(matrix.title, tables));
    }
    blocks.extend((!blocks.is_empty()).then(|| Block::Text(KEY.into())));
    let topic = |wanted: fn(&Cell) -> bool| {
        run.cells().filter(move |c| wanted(c)).flat_map(|c| explain(run, c))
    };
    blocks.extend(headed("Failures", topic(Cell::is_fault)));
    blocks.extend(headed("Not judged", topic(Cell::is_unjudged)));
    blocks.extend(headed("Expected failures", topic(|c| c.status.is_failure() && c.expected)));
    let others = run.cells().filter(|cell| !cell.status.is_failure() && !cell.is_unjudged());
    let others = others.filter_map(|cell| {
        let fields = [
            words::subject(&cell.key),
            cell.key.workload.clone(),
            outcome(cell),
            cell.detail.clone()?,
        ];
        Some(Row::of(&cell.key.strategy, fields))
    });
    let others = Table::block(["subject", "hazard", "outcome", "detail"], others);
    let covered = others.into_iter().chain([Block::Text(BLIND_SPOTS.into())]).collect_vec();
    // For one table, what was covered is short enough to show at once.
    match run.cells().map(|cell| words::subject(&cell.key)).unique().count() {
        _ if blocks.is_empty() => {}
        1 if !run.cells().any(Cell::is_fault) => blocks.extend(headed(COVERED, covered)),
        _ => blocks.push(Block::Folded(COVERED.into(), covered)),
    }
    blocks
}

fn table<'a>(matrix: &Matrix<'a>, subjects: &[&Cell]) -> Option<Block> {
    let header =
        ["hazard".to_owned()].into_iter().chain(subjects.iter().map(|s| words::subject(&s.key)));
    let rows = matrix.hazards.iter().map(|&hazard| {
        let outcomes = subjects.iter().map(|s| matrix.cell(s, hazard).map_or("-".into(), outcome));
        Row::new([hazard.to_owned()].into_iter().chain(outcomes).collect_vec())
    });
    Table::block(header, rows)
}

/// A failure once, with the other hazards that met the same cause.
fn explain(run: &Run, cell: &Cell) -> Vec<Block> {
    if cell.same_cause_as.is_some() {
        return Vec::new();
    }
    let detail = cell.detail.iter().map(|detail| format!(": {detail}")).join("");
    let shares_cause = |other: &&Cell| {
        other.key.strategy == cell.key.strategy
            && other.same_cause_as.as_ref() == Some(&cell.key.workload)
    };
    let others = run.cells().filter(shares_cause).map(|other| &other.key.workload).join(", ");
    let others =
        if others.is_empty() { others } else { format!(" (the same cause fails {others})") };
    let what = format!(
        "{}, {}, {}{detail}{others}",
        words::subject(&cell.key),
        cell.key.workload,
        cell.status
    );
    let shown = cell
        .repeat
        .clone()
        .map(Block::Command)
        .into_iter()
        .chain(cell.explanation.clone().map(Block::Verbatim));
    [Block::List(vec![what])].into_iter().chain(shown).collect()
}
