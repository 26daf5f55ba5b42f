//! Cells that failed, were refused or were skipped, gathered by their reason.

use crate::document::{Block, headed, list};
use crate::run::Run;
use crate::words::{self, count, distinct};
use itertools::Itertools;
use std::collections::BTreeMap;
use tidbench_results::{Cell, Origin, Status};

/// Further reasons under one heading are folded.
const MOST_REASONS: usize = 10;

pub fn verdict(run: &Run) -> Option<String> {
    match run.cells().filter(|cell| cell.is_fault()).count() {
        _ if run.results.cells.is_empty() => Some("Nothing was measured.".into()),
        0 => None,
        faults => Some(format!("{} failed.", count(faults, "cell"))),
    }
}

pub fn blocks(run: &Run) -> Vec<Block> {
    let topic = |heading, wanted: &dyn Fn(&Cell) -> bool| {
        headed(heading, gathered(run.cells().filter(|cell| wanted(cell))))
    };
    let is_beyond_peer = |cell: &Cell| matches!(cell.origin, Origin::Peer | Origin::Floor);
    let is_unsupported = |cell: &Cell| cell.status == Status::Unsupported;
    let mut blocks = topic("Failures", &Cell::is_fault);
    blocks.extend(topic("Expected failures", &|cell| cell.status.is_failure() && cell.expected));
    blocks.extend(topic("Refusals", &|cell| cell.status == Status::Refused));
    blocks.extend(topic("Not measured", &|cell| is_unsupported(cell) && !is_beyond_peer(cell)));
    let beyond =
        run.cells().filter(|cell| is_unsupported(cell) && is_beyond_peer(cell)).collect_vec();
    if !beyond.is_empty() {
        let peers = distinct(beyond.iter().map(|cell| cell.key.strategy.as_str()));
        blocks
            .push(Block::Text(format!("Unsupported: {} of {peers}.", count(beyond.len(), "cell"))));
        blocks.push(Block::Folded("Why they are unsupported".into(), gathered(beyond.into_iter())));
    }
    blocks
}

fn gathered<'a>(cells: impl Iterator<Item = &'a Cell>) -> Vec<Block> {
    let mut reasons = BTreeMap::<_, Vec<&Cell>>::new();
    for cell in cells {
        // Reasons that differ only in the ids or sizes that they quote are one reason.
        let words = cell.detail.iter().flat_map(|detail| detail.split_whitespace());
        let gist = words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect_vec();
        reasons.entry((cell.status, gist)).or_default().push(cell);
    }
    let mut blocks = reasons.values().map(|cells| explain(cells));
    let mut shown = blocks.by_ref().take(MOST_REASONS).flatten().collect_vec();
    if blocks.len() > 0 {
        let more = count(blocks.len(), "more reason");
        shown.push(Block::Text(format!("index.html has {more}.")));
        shown.push(Block::Folded(more, blocks.flatten().collect()));
    }
    shown
}

fn explain(cells: &[&Cell]) -> Vec<Block> {
    let first = cells[0];
    let all = |name: fn(&Cell) -> String| {
        distinct(cells.iter().map(|c| name(c)).collect_vec().iter().map(String::as_str))
    };
    let place = match cells.len() {
        1 => words::name(first),
        n => format!(
            "{} in {n} cells of {}",
            all(|cell| cell
                .key
                .policy
                .clone()
                .filter(|_| cell.expected)
                .unwrap_or_else(|| words::subject(&cell.key))),
            all(|cell| words::workload(&cell.key)),
        ),
    };
    let patterns =
        distinct(cells.iter().filter(|_| cells.len() > 1).filter_map(|c| c.key.pattern.as_deref()));
    let patterns = if patterns.is_empty() { patterns } else { format!(" on {patterns}") };
    let such_as =
        if cells.iter().map(|cell| &cell.detail).all_equal() { ":" } else { ", such as:" };
    let reason = first.detail.iter().map(|detail| format!("{such_as} {detail}")).join("");
    let repeat = first.repeat.clone().filter(|_| first.is_fault()).map(Block::Command);
    list([format!("{} {place}{patterns}{reason}", first.status)])
        .into_iter()
        .chain(repeat)
        .collect()
}
