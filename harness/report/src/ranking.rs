//! Who wins a workload on a pattern, over all its thread counts and sizes.

use crate::compare::{self, Group, figure, is_contender, side_of, undisturbed};
use crate::terms::Work;
use crate::words;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tidbench_results::metric::NS_PER_OP;
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Cell, Metric, Origin};

/// The groups of one workload and pattern.
pub struct Contest<'g, 'a> {
    pub workload: String,
    pub pattern: String,
    pub groups: Vec<&'g Group<'a>>,
}

/// How one strategy did in a contest.
pub struct Entry<'a> {
    pub strategy: &'a str,
    pub origin: Origin,
    /// The cells that it completed, each with its figure over the best in its group.
    pub cells: Vec<(&'a Cell, f64)>,
    /// The geometric mean of those ratios.
    pub behind: f64,
}

impl<'g, 'a> Contest<'g, 'a> {
    /// Points with more threads than cores are left out, unless a contest has no others.
    pub fn all(groups: &'g [Group<'a>]) -> Vec<Self> {
        Self::split(groups, |group| words::pattern(&group.key))
    }

    /// The same, with each workload's patterns taken together.
    pub fn by_workload(groups: &'g [Group<'a>]) -> Vec<Self> {
        Self::split(groups, |_| String::new())
    }

    /// Every workload and pattern of one kind of work, as one contest.
    pub fn of_work(groups: &'g [Group<'a>], work: Work) -> Self {
        let parts = Self::all(groups).into_iter().filter(|part| part.is_part_of(work));
        let groups = undisturbed(parts.flat_map(|part| part.groups));
        Self { workload: work.name().into(), pattern: String::new(), groups }
    }

    fn split(groups: &'g [Group<'a>], pattern: impl Fn(&Group) -> String) -> Vec<Self> {
        let groups = groups.iter().filter(|group| group.ranks_tables());
        let contests = groups.chunk_by(|group| (words::workload(&group.key), pattern(group)));
        let contests = contests.into_iter().map(|((workload, pattern), groups)| Self {
            workload,
            pattern,
            groups: undisturbed(groups),
        });
        contests.collect()
    }

    /// Modelled figures stay out of means over several workloads.
    pub fn is_part_of(&self, work: Work) -> bool {
        let key = &self.groups[0].key;
        Work::of(&key.workload) == work && !key.is_modelled()
    }

    pub fn place(&self) -> String {
        format!("{} on {}", self.workload, self.pattern)
    }

    pub fn is_oversubscribed(&self) -> bool {
        self.groups.iter().any(|group| group.is_oversubscribed())
    }

    /// Best first. A strategy that gave up on a point ranks below those that completed it.
    pub fn entries(&self, metric: &str) -> Vec<Entry<'a>> {
        let mut strategies = BTreeMap::<&str, Vec<_>>::new();
        for group in &self.groups {
            let best = group.best(metric, is_contender).and_then(|cell| cell.value(metric));
            for &cell in group.cells.iter().filter(|cell| is_contender(cell)) {
                if let Some((figure, best)) = figure(cell, metric).zip(best) {
                    strategies
                        .entry(&cell.key.strategy)
                        .or_default()
                        .push((cell, figure.value / best));
                }
            }
        }
        let entries = strategies.into_iter().filter_map(|(strategy, cells)| {
            let behind = geometric_mean(cells.iter().map(|(_, ratio)| *ratio))?;
            Some(Entry { strategy, origin: cells[0].0.origin, cells, behind })
        });
        let completed = |entry: &Entry| Reverse(entry.cells.len());
        entries
            .sorted_by(|a, b| completed(a).cmp(&completed(b)).then(a.behind.total_cmp(&b.behind)))
            .collect()
    }

    /// The figure of strategy `a` over that of `b`, on the points that both completed.
    pub fn ratio(&self, a: &str, b: &str, metric: &str) -> Option<Metric> {
        compare::ratio(self.groups.iter().filter_map(|g| g.cell(a).zip(g.cell(b))), metric)
    }

    /// The first of `entries`, and those that completed as much and cannot be told from it.
    pub fn winners(&self, entries: &[Entry<'a>], metric: &str) -> Vec<&'a str> {
        let Some((first, rest)) = entries.split_first() else { return Vec::new() };
        let tied = rest.iter().filter(|entry| {
            let ratio = || self.ratio(entry.strategy, first.strategy, metric);
            entry.cells.len() == first.cells.len()
                && ratio().is_some_and(|r| side_of(&r, 1.0).is_le())
        });
        [first].into_iter().chain(tied).map(|entry| entry.strategy).collect()
    }

    /// A strategy's time over the floor's.
    pub fn over_floor(&self, strategy: &str) -> Option<Metric> {
        let cells = self.groups.iter().filter_map(|group| Some((group, group.cell(strategy)?)));
        compare::ratio(
            cells.filter_map(|(group, cell)| Some((cell, group.floor_for(cell)?))),
            NS_PER_OP,
        )
    }

    /// The peer that comes closest to `strategy`, and its time over the strategy's.
    pub fn best_peer(&self, entries: &[Entry<'a>], strategy: &str) -> Option<(&'a str, Metric)> {
        let peers = entries.iter().filter(|entry| entry.origin == Origin::Peer);
        let ratios = peers.filter_map(|peer| {
            Some((peer.strategy, self.ratio(peer.strategy, strategy, NS_PER_OP)?))
        });
        ratios.min_by(|a, b| a.1.value.total_cmp(&b.1.value))
    }
}
