//! Which cells are timed, and what comes of their samples.

use crate::CannotGate;
use crate::comparison::{Cells, Comparison, Progress, is_ok};
use crate::pairing::{self, PairedSamples};
use crate::timing::Test;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::time::Duration;
use tidbench_measure::{Job, Jobs, Workers, workload};
use tidbench_results::{Change, Key, Metric, Verdict, metric};

/// How long the cells of one table are sampled before those still undecided are given up.
const TIME_PER_TABLE: Duration = Duration::from_secs(22);
/// The largest ratio that is put down to where code lies. Moving a loop was seen to cost up to this much.
const MOST_FROM_LAYOUT: f64 = 1.4;
/// On a larger table, the same instructions can be slower for a real reason: the data lie worse.
const MOST_LAYOUT_IDS: u32 = 4096;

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
        let mut evidence = BTreeMap::new();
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
            for change in
                changes.iter_mut().filter(|change| is_layout(change, &paired.job, sides.into()))
            {
                let why =
                    "layout: both sides execute the very same instructions, at other addresses";
                (change.verdict, change.detail) = (Verdict::Same, Some(why.into()));
            }
            evidence.insert(key.clone(), changes);
        }
        Ok(evidence)
    }
}

/// Whether `change` is a small slowdown on one thread, in a loop that is the same on both sides.
fn is_layout(change: &Change, job: &Job, [base, head]: [&Workers; 2]) -> bool {
    let executed = |side: &Workers| side.executed(job).ok().flatten();
    change.metric == metric::NS_PER_OP
        && change.verdict >= Verdict::Unjudged
        && change.ratio.as_ref().is_some_and(|ratio| ratio.value <= MOST_FROM_LAYOUT)
        && workload::is_countable(&job.key)
        && job.key.ids <= Some(MOST_LAYOUT_IDS)
        && executed(base).zip(executed(head)).is_some_and(|(base, head)| base.is_same_as(&head))
}
