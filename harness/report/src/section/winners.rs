//! The winner of each workload and pattern.

use crate::compare::side_of;
use crate::document::{Block, Row, Table, headed};
use crate::ranking::Contest;
use crate::run::Run;
use crate::words::clip;
use itertools::Itertools;
use tidbench_results::Origin;
use tidbench_results::Unit;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::stats::geometric_mean;

/// A wider tie is counted, not spelt out.
const MOST_NAMED: usize = 3;
const LONGEST_PATTERN: usize = 40;

pub fn blocks(run: &Run) -> Vec<Block> {
    let groups = run.groups();
    let contests = Contest::all(&groups);
    let header = [
        "workload",
        "pattern",
        "fastest",
        "time",
        "over floor",
        "best peer",
        "peer's time",
        "smallest",
    ];
    let Some(table) = Table::block(header, contests.iter().filter_map(row)) else {
        return Vec::new();
    };
    let mut key = String::from(
        "Times, per operation, and ratios are geometric means over thread counts and sizes. The \
         fastest is the best of those that completed the most points; a tie means that the paired \
         95% interval cannot part them.",
    );
    if groups.iter().any(|group| group.is_oversubscribed()) {
        key += " Points with more threads than cores count only in rows marked *, which have \
            no others.";
    }
    headed("Winners", [table, Block::Text(key)])
}

fn row(contest: &Contest) -> Option<Row> {
    let entries = contest.entries(NS_PER_OP);
    let winner = entries.first()?;
    let time = geometric_mean(winner.cells.iter().filter_map(|(cell, _)| cell.value(NS_PER_OP)))?;
    let over_floor = contest.over_floor(winner.strategy).map(|ratio| Unit::Ratio.show(ratio.value));
    let peer = contest.best_peer(&entries, winner.strategy).map(|(peer, ratio)| {
        let tie = if side_of(&ratio, 1.0).is_eq() { " (tie)" } else { "" };
        match winner.origin {
            Origin::Peer if peer == winner.strategy => (peer.to_owned(), "wins".to_owned()),
            _ => (peer.to_owned(), format!("{}{tie}", Unit::Ratio.show(ratio.value))),
        }
    });
    let (peer, peers_time) = peer.unwrap_or_default();
    Some(Row::new([
        format!("{}{}", contest.workload, if contest.is_oversubscribed() { " *" } else { "" }),
        clip(&contest.pattern, LONGEST_PATTERN),
        names(&contest.winners(&entries, NS_PER_OP)),
        Unit::Nanoseconds.show(time),
        over_floor.unwrap_or_default(),
        peer,
        peers_time,
        names(&contest.winners(&contest.entries(BYTES), BYTES)),
    ]))
}

fn names(winners: &[&str]) -> String {
    match winners.len() {
        0 | 1 => winners.concat(),
        2..=MOST_NAMED => format!("tie: {}", winners.iter().join(", ")),
        many => format!("tie: {} and {} more", winners[0], many - 1),
    }
}
