//! Where each plug-in stands among the other tables of a run.

use crate::document::{Block, Row, Table, headed};
use crate::ranking::Contest;
use crate::run::Run;
use itertools::Itertools;
use tidbench_results::metric::NS_PER_OP;
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Origin, Unit};

pub fn blocks(run: &Run) -> Vec<Block> {
    let groups = run.groups();
    let contests = Contest::by_workload(&groups);
    let rows = contests.iter().flat_map(rows).sorted_by(|a, b| a.strategy.cmp(&b.strategy));
    let header =
        ["plug-in", "workload", "time", "points", "place", "against", "its time over that"];
    headed("Plug-ins", Table::block(header, rows))
}

/// Each plug-in against the best other table, on the points that both completed.
fn rows(contest: &Contest) -> Vec<Row> {
    let entries = contest.entries(NS_PER_OP);
    let plugins = (1..).zip(&entries).filter(|(_, entry)| entry.origin == Origin::Plugin);
    let rows = plugins.filter_map(|(place, entry)| {
        let rival = entries.iter().find(|other| other.strategy != entry.strategy)?.strategy;
        let time = geometric_mean(entry.cells.iter().filter_map(|(c, _)| c.value(NS_PER_OP)))?;
        let ratio = contest.ratio(entry.strategy, rival, NS_PER_OP);
        let fields = [
            entry.strategy.to_owned(),
            contest.workload.clone(),
            Unit::Nanoseconds.show(time),
            format!("{} of {}", entry.cells.len(), contest.groups.len()),
            format!("{place} of {}", entries.len()),
            rival.to_owned(),
            ratio.map(|ratio| Unit::Ratio.show(ratio.value)).unwrap_or_default(),
        ];
        Some(Row::of(entry.strategy, fields))
    });
    rows.collect()
}
