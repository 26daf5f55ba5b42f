//! What the gate decided, and on what evidence.

use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use crate::units::{percent_interval, unit_of};
use crate::words::{self, count};
use itertools::Itertools;
use std::cmp::Reverse;
use tidbench_results::Unit;
use tidbench_results::{Cell, CellKind, Change, Verdict, metric::NS_PER_OP};

/// Further causes are only in the table of changed cells.
const MOST_CAUSES: usize = 5;
const HEADER: [&str; 7] = ["verdict", "cell", "metric", "base", "head", "change", "detail"];

/// A cell's verdict in words. One that stayed the same says if its time was not compared.
pub fn word(cell: &Cell) -> Option<String> {
    let is_timed = cell.changes.iter().any(|change| change.metric == NS_PER_OP);
    Some(match cell.verdict? {
        Verdict::Same if !is_timed && cell.kind() == CellKind::Timing => {
            "same but not timed".into()
        }
        verdict => verdict.to_string(),
    })
}

/// The cells that say what got worse: faults first, then the largest changes, then lost properties.
fn causes(run: &Run) -> Vec<(&Cell, &str)> {
    let size = |cell: &Cell| {
        let regressions = cell.changes.iter().filter(|change| change.verdict == Verdict::Regressed);
        let ratios =
            regressions.map(|change| change.ratio.as_ref().map_or(f64::MAX, |ratio| ratio.value));
        match cell.kind() {
            _ if cell.is_fault() => f64::INFINITY,
            CellKind::Property => 0.0,
            _ => ratios.fold(0.0, f64::max),
        }
    };
    let cells = run.cells().filter(|cell| cell.same_cause_as.is_none());
    let causes = cells.filter_map(|cell| Some((cell, cell.cause.as_deref()?)));
    causes.sorted_by(|a, b| size(b.0).total_cmp(&size(a.0))).collect()
}

/// A cause, with its table's name if the run has several.
fn named(run: &Run, (cell, cause): (&Cell, &str)) -> String {
    match run.cells().map(|cell| &cell.key.strategy).all_equal() {
        true => cause.into(),
        false => format!("in {}, {cause}", cell.key.strategy),
    }
}

/// What follows the gate's outcome in its headline: the gravest cause, or else the count of verdicts.
pub fn tally(run: &Run) -> String {
    causes(run).first().map_or_else(|| counts(run), |&cause| named(run, cause))
}

/// How many cells got each verdict, gravest first.
fn counts(run: &Run) -> String {
    let words = run.cells().filter_map(|cell| Some((Reverse(cell.verdict), word(cell)?))).sorted();
    let tally = words.dedup_with_count().map(|(cells, (_, word))| format!("{cells} {word}"));
    Some(tally.collect_vec().join(", "))
        .filter(|tally| !tally.is_empty())
        .unwrap_or("no cell was compared".into())
}

pub fn changes(run: &Run) -> Vec<Block> {
    let judged = run.cells().filter(|cell| cell.verdict.is_some());
    let (same, changed): (Vec<_>, Vec<_>) = judged
        .sorted_by_key(|cell| Reverse(cell.verdict))
        .partition(|cell| cell.verdict <= Some(Verdict::Same));
    let causes =
        causes(run).into_iter().unique_by(|(cell, _)| (&cell.key.strategy, &cell.key.workload));
    let causes = causes.take(MOST_CAUSES).flat_map(|(cell, cause)| {
        [Block::List(vec![named(run, (cell, cause))])]
            .into_iter()
            .chain(cell.repeat.clone().map(Block::Command))
    });
    let mut blocks = headed("What got worse", causes);
    blocks.extend((!blocks.is_empty()).then(|| Block::Text(format!("In all: {}.", counts(run)))));
    blocks
        .extend(headed("Changed cells", Table::block(HEADER, changed.into_iter().flat_map(rows))));
    let title = count(same.len(), "other cell");
    let same = Table::block(HEADER, same.into_iter().flat_map(rows));
    blocks.extend(same.map(|table| Block::Folded(title, vec![table])));
    blocks
}

/// The evidence that decided a changed cell, or all the evidence about an unchanged one.
pub fn evidence(cell: &Cell) -> impl Iterator<Item = &Change> {
    let is_same = cell.verdict == Some(Verdict::Same);
    let telling =
        cell.changes.iter().filter(move |change| is_same || change.verdict != Verdict::Same);
    telling.sorted_by_key(|change| Reverse(change.verdict))
}

/// The metric, its base and head figures, the change between them and the reason.
pub fn describe(change: &Change) -> [String; 5] {
    let unit = unit_of(&change.metric);
    let figure = |value: Option<f64>| match value {
        // A change of a few bytes would vanish in kibibytes.
        Some(bytes) if unit == Unit::Bytes => format!("{bytes} B"),
        value => value.map(|value| unit.show(value)).unwrap_or_default(),
    };
    let from_zero = change.base == Some(0.0) && change.head.is_some_and(|head| head > 0.0);
    let ratio = change.ratio.as_ref().map(percent_interval);
    [
        change.metric.clone(),
        figure(change.base),
        figure(change.head),
        ratio.or(from_zero.then(|| "from zero".into())).unwrap_or_default(),
        change.detail.clone().unwrap_or_default(),
    ]
}

fn rows(cell: &Cell) -> Vec<Row> {
    let row = |verdict: String, rest: [String; 5]| {
        Row::of(&cell.key.strategy, [&[verdict, words::name(cell)], &rest[..]].concat())
    };
    let mut rows = evidence(cell)
        .map(|change| row(change.verdict.to_string(), describe(change)))
        .collect_vec();
    if rows.is_empty() {
        let mut rest: [String; 5] = Default::default();
        rest[0] = cell.evidence.join(", ");
        rest[4] = cell.detail.clone().unwrap_or_default();
        rows.extend(word(cell).map(|word| row(word, rest)));
    }
    rows
}
