//! A run's measurements in a few sentences. Each claim is about one table, since a reader cannot
//! adopt the best table of each cell.

use super::rings;
use crate::compare::{Group, as_fast_as, side_of};
use crate::document::{Block, list};
use crate::ranking::{Contest, Entry};
use crate::run::Run;
use crate::terms::Work;
use crate::words::{count, distinct, few};
use itertools::Itertools;
use std::collections::HashSet;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::{Origin, RunKind, Status, Unit};

/// The fastest single table for each kind of work, with its margin and where it loses. A table that
/// failed anywhere in the run is not ranked.
pub fn fastest(run: &Run) -> Vec<Block> {
    if run.kind != RunKind::Measurement {
        return Vec::new();
    }
    let groups = run.groups();
    let contests = Contest::all(&groups);
    let faults = run.cells().filter(|cell| cell.is_fault());
    let faults = faults.into_group_map_by(|cell| cell.key.strategy.as_str());
    let blocks = Work::ALL.into_iter().filter_map(|work| {
        let whole = Contest::of_work(&groups, work);
        let all = whole.entries(NS_PER_OP);
        if all.len() < 2 {
            return None;
        }
        let (entries, faulty): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|entry| !faults.contains_key(entry.strategy));
        let first = entries.first()?;
        let winners = whole.winners(&entries, NS_PER_OP).join(", tied with ");
        let parts = contests.iter().filter(|contest| contest.is_part_of(work));
        let sentences = margins(&whole, &entries).into_iter().chain(losses(parts, first));
        let sentences = sentences.chain(faulty.iter().map(|Entry { strategy, .. }| {
            let failed = faults[strategy].iter();
            let how =
                distinct(failed.map(|cell| format!("{} in {}", cell.status, cell.key.workload)));
            format!("{strategy} is not ranked, because it failed: {how}.")
        }));
        let verdict = Block::Verdict(format!("Fastest for {}: {winners}.", work.name()));
        Some([verdict].into_iter().chain(list(sentences)))
    });
    blocks.flatten().collect()
}

/// The first entry against the next, and against the best peer, a sentence for each.
fn margins(whole: &Contest, entries: &[Entry]) -> Vec<String> {
    let Some((first, others)) = entries.split_first() else { return Vec::new() };
    let peer = others.iter().find(|entry| entry.origin == Origin::Peer);
    let rivals = others.first().into_iter().chain(peer).unique_by(|entry| entry.strategy);
    let sentences = rivals.filter_map(|rival| {
        let lead = whole.ratio(rival.strategy, first.strategy, NS_PER_OP)?;
        let memory = whole.ratio(first.strategy, rival.strategy, BYTES);
        let memory = memory.map(|it| format!(", in {} the memory", Unit::Ratio.show(it.value)));
        let role = if rival.origin == Origin::Peer { "the peer " } else { "" };
        let completed = |group: &Group, entry: &Entry| {
            group.cell(entry.strategy).is_some_and(|cell| cell.status == Status::Ok)
        };
        let shared = whole.groups.iter().filter(|g| completed(g, first) && completed(g, rival));
        Some(format!(
            "{} is {}{}. That is a geometric mean over {} of {}.",
            first.strategy,
            as_fast_as(&format!("{role}{}", rival.strategy), &lead),
            memory.unwrap_or_default(),
            shared.count(),
            count(whole.groups.len(), "point"),
        ))
    });
    sentences.collect()
}

/// The workloads in which some peer is measurably faster on some pattern, with the worst case of each.
fn losses<'c>(parts: impl Iterator<Item = &'c Contest<'c, 'c>>, first: &Entry) -> Option<String> {
    let rivals = parts.filter_map(|contest| {
        Some((contest, contest.best_peer(&contest.entries(NS_PER_OP), first.strategy)?))
    });
    let rivals = rivals.collect_vec();
    let lost = rivals.iter().filter(|(_, (_, share))| side_of(share, 1.0).is_lt());
    let lost = lost.sorted_by(|a, b| a.1.1.value.total_cmp(&b.1.1.value)).collect_vec();
    let worst = lost.iter().unique_by(|(contest, _)| &contest.workload).map(|(contest, rival)| {
        let lead = Unit::Ratio.show(rival.1.value.recip());
        format!("{} ({}, {lead})", contest.place(), rival.0)
    });
    let (worst, all) = (worst.collect_vec(), count(rivals.len(), "pair"));
    (!rivals.is_empty()).then(|| match lost.len() {
        0 => format!("No peer is measurably faster in any of {all} of workload and pattern."),
        lost => format!(
            "A peer is faster in {lost} of {all} of workload and pattern, most of all in {}.",
            few(&worst, worst.len())
        ),
    })
}

/// Which signal rings hung.
pub fn hangs(run: &Run) -> Option<Block> {
    let hung = rings::profiled(run).filter(|cell| cell.status == Status::Hung);
    let hung: HashSet<_> = hung.map(|cell| rings::name(&cell.key)).collect();
    let all = || rings::profiled(run).map(|cell| rings::name(&cell.key));
    let names = |did_hang| distinct(all().filter(|name| hung.contains(name) == did_hang));
    let sentence = match (names(true), names(false)) {
        (some, _) if some.is_empty() => return None,
        (some, never) if never.is_empty() => format!("The signal ring hung under {some}."),
        (some, never) => format!("The signal ring hung under {some}, and never under {never}."),
    };
    Some(Block::Text(sentence))
}
