//! Which cells are timed, and what comes of their samples.

use crate::CannotGate;
use crate::comparison::{Cells, Comparison, Progress, is_ok};
use crate::pairing::{self, PairedSamples};
use crate::timing::Test;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::time::Duration;
use tidbench_measure::{Executed, Jobs, Workers, workload};
use tidbench_results::{Change, Key, Metric, Verdict, metric};

/// How long the cells of one table are sampled before those still undecided are given up.
const TIME_PER_TABLE: Duration = Duration::from_secs(22);
/// The largest ratio that is put down to where code lies. Moving a loop was seen to cost up to this much.
const MOST_FROM_LAYOUT: f64 = 1.4;
/// On a larger table, the same instructions can be slower for a real reason: the data lie worse.
const MOST_LAYOUT_IDS: u32 = 4096;
/// A table's path can depend on its addresses, so now and then two processes of one build differ.
const LAYOUT_ATTEMPTS: usize = 2;

impl Comparison {
    pub(crate) fn time_allowed(&self) -> Duration {
        let tables = self.head.planned().into_iter().map(|(key, ..)| key.strategy).unique();
        TIME_PER_TABLE * tables.count() as u32
    }

    /// Empty samples for each cell whose time is judged and that works on both sides.
    pub(crate) fn pairs(&self, [base, head]: [&Cells; 2], jobs: &mut Jobs) -> Vec<PairedSamples> {
        let mut timed = self.head.planned();
        timed.retain(|(key, _, timed)| {
            (*timed || self.times_every_cell) && is_ok(base, key) && is_ok(head, key)
        });
        let can_stall = [&self.base, &self.head]
            .iter()
            .all(|side| side.plan().is_some_and(|plan| plan.measures_stalls));
        let has_stall = |key: &Key| {
            can_stall
                && key.threads == Some(1)
                && workload::find(&key.workload).is_ok_and(|it| it.has_latency)
        };
        let cells = timed.len() + timed.iter().filter(|(key, ..)| has_stall(key)).count();
        let samples = timed.iter().filter_map(|(key, ..)| {
            let test = |name| Test { threshold: self.rules.threshold(key, name), cells };
            let stall = has_stall(key).then(|| test(metric::STALL_NS));
            Some(PairedSamples::new(jobs.job(key).ok()?, test(metric::NS_PER_OP), stall))
        });
        samples.collect()
    }

    /// The evidence on time, by cell. A fault that shows only now becomes that side's status.
    pub(crate) fn time(
        &self,
        mut cells: [&mut Cells; 2],
        jobs: &mut Jobs,
        progress: &impl Progress,
    ) -> Result<BTreeMap<Key, Vec<Change>>, CannotGate> {
        const PLANNED: &str = "only cells that both sides have are paired";
        let Some(sides) = self.base.workers().zip(self.head.workers()) else {
            return Ok(BTreeMap::new());
        };
        let mut pairs = self.pairs([cells[0], cells[1]], jobs);
        progress.expect(pairs.len());
        pairing::decide(&mut pairs, sides.into(), self.time_allowed(), || progress.step())?;
        let (mut evidence, mut attempts) = (BTreeMap::new(), LAYOUT_ATTEMPTS);
        for paired in pairs {
            let (key, mut changes) = (&paired.job.key, paired.changes());
            let time = Metric::sampled(paired.head_times().to_vec());
            cells[1]
                .get_mut(key)
                .expect(PLANNED)
                .metrics
                .extend(time.map(|time| (metric::NS_PER_OP.into(), time)));
            for (cells, fault) in cells.iter_mut().zip(paired.faults) {
                fault.into_iter().for_each(|fault| fault.mark(cells.get_mut(key).expect(PLANNED)));
            }
            for change in changes.iter_mut().filter(|change| may_be_layout(change, key)) {
                let follow = |side: &Workers| side.executed(&paired.job).ok().flatten();
                if ever_match(
                    attempts,
                    || follow(sides.0).zip(follow(sides.1)),
                    Executed::is_same_as,
                ) {
                    let why =
                        "layout: both sides execute the very same instructions, at other addresses";
                    (change.verdict, change.detail) = (Verdict::Same, Some(why.into()));
                } else {
                    // Single steps are slow, and the head cannot pass now, whatever the other cells show.
                    attempts = 1;
                }
            }
            evidence.insert(key.clone(), changes);
        }
        Ok(evidence)
    }
}

/// Whether `change` is a small slowdown of one thread on a small table.
fn may_be_layout(change: &Change, key: &Key) -> bool {
    change.metric == metric::NS_PER_OP
        && change.verdict >= Verdict::Unjudged
        && change.ratio.as_ref().is_some_and(|ratio| ratio.value <= MOST_FROM_LAYOUT)
        && workload::is_countable(key)
        && key.ids <= Some(MOST_LAYOUT_IDS)
}

/// Whether any run of the base matches any of the head. `run` gives one of each, and is not called again
/// after a match.
fn ever_match<T>(
    attempts: usize,
    run: impl FnMut() -> Option<(T, T)>,
    matches: impl Fn(&T, &T) -> bool,
) -> bool {
    let mut runs = Vec::new();
    std::iter::from_fn(run).take(attempts).any(|pair| {
        runs.push(pair);
        runs.iter().any(|(base, _)| runs.iter().any(|(_, head)| matches(base, head)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_unusual_process_does_not_make_two_builds_differ() {
        let is_same = |paths: [(u8, u8); 2]| {
            let mut paths = paths.into_iter();
            ever_match(LAYOUT_ATTEMPTS, || paths.next(), u8::eq)
        };
        assert!(is_same([(1, 9), (1, 1)]) && is_same([(1, 9), (8, 1)]));
        assert!(!is_same([(1, 2), (1, 2)]));
    }
}
