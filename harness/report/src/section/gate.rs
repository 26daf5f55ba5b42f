//! What the gate decided, and on what evidence.

use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use crate::units::{percent_interval, unit_of};
use crate::words::{self, count};
use itertools::Itertools;
use std::cmp::Reverse;
use tidbench_results::Unit;
use tidbench_results::{Cell, CellKind, Change, Verdict, metric::NS_PER_OP};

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

/// How many cells got each verdict, gravest first.
pub fn tally(run: &Run) -> String {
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
    let mut blocks =
        headed("Changed cells", Table::block(HEADER, changed.into_iter().flat_map(rows)));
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
