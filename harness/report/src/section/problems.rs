//! Cells that failed, were refused or were skipped, gathered by their reason.

use crate::document::{Block, headed};
use crate::run::Run;
use crate::words::{self, count, distinct};
use itertools::Itertools;
use std::collections::BTreeMap;
use tidbench_results::{Cell, Key, Origin, Status};

/// Further reasons under one heading are folded.
const MOST_REASONS: usize = 10;

/// What peers cannot do is only counted, unless the run `is_narrow`.
pub fn blocks(run: &Run, is_narrow: bool) -> Vec<Block> {
    let topic = |heading, wanted: &dyn Fn(&Cell) -> bool| {
        headed(heading, gathered(run.cells().filter(|cell| wanted(cell))))
    };
    let is_beyond_peer =
        |cell: &Cell| !is_narrow && matches!(cell.origin, Origin::Peer | Origin::Floor);
    let is_unsupported = |cell: &Cell| cell.status == Status::Unsupported;
    let mut blocks = topic("Failures", &Cell::is_fault);
    blocks.extend(topic("Not judged", &Cell::is_unjudged));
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

pub fn gathered<'a>(cells: impl Iterator<Item = &'a Cell>) -> Vec<Block> {
    let mut reasons = BTreeMap::<_, Vec<&Cell>>::new();
    for cell in cells {
        // Reasons that differ only in the ids or sizes that they quote are one reason.
        let words = cell.detail.iter().flat_map(|detail| detail.split_whitespace());
        let gist = words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect_vec();
        // Each strategy has its own limit, and so its own example.
        let whose = (cell.status == Status::Refused).then_some(&cell.key.strategy);
        reasons.entry((cell.status, whose, gist)).or_default().push(cell);
    }
    let mut blocks = reasons.values().map(|cells| explain(cells));
    let mut shown = blocks.by_ref().take(MOST_REASONS).flatten().collect_vec();
    if blocks.len() > 0 {
        let more = count(blocks.len(), "more reason");
        shown.push(Block::Text(format!("Folded away in index.html: {more}.")));
        shown.push(Block::Folded(more, blocks.flatten().collect()));
    }
    shown
}

fn explain(cells: &[&Cell]) -> Vec<Block> {
    let first = cells[0];
    let keys = || cells.iter().map(|cell| &cell.key);
    let what = if cells.len() == 1 {
        format!("{}: {}", words::name(first), first.status)
    } else {
        // A failure that a ring policy exists to show is the policy's, and not the strategy's.
        let policy = |key: &Key| key.policy.clone().filter(|_| first.expected);
        let subjects =
            distinct(keys().map(|key| policy(key).unwrap_or_else(|| words::subject(key))));
        let mut place = distinct(keys().map(words::workload));
        if first.key.pattern.is_some() {
            place += &format!(", on {}", distinct(keys().map(words::pattern)));
        }
        format!("{subjects}: {} in {} cells of {place}", first.status, cells.len())
    };
    let label =
        if cells.iter().map(|cell| &cell.detail).all_equal() { "Reason" } else { "For example" };
    let reason = first.detail.iter().map(|detail| format!(". {label}: {detail}")).join("");
    let repeat = first.repeat.clone().filter(|_| first.is_fault()).map(Block::Command);
    [Block::List(vec![what + &reason])].into_iter().chain(repeat).collect()
}
