//! Chooses which schedules of one scenario to run.
//!
//! It starts with no preemption, in several orders of priority. Each run offers new schedules with one
//! more preemption. Fewer preemptions get most of the runs, as most faults need only one or two. Among
//! equals, it takes the schedule whose preemptions are in code that the whole search has tried least.

use super::points::points;
use super::trial::{Failure, trial};
use crate::race::control::{
    Happening, MOST_PREEMPTIONS, Pause, Preemption, RACERS, Record, Runner, Schedule, Settings,
};
use crate::race::scenario::{Op, Phase, Scenario};
use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::time::Duration;

/// The work that a scenario gets. It may take several times as much while it offers untried code.
const ALLOWANCE: Duration = Duration::from_millis(5);
const FRESH_PROCESS_ALLOWANCE: Duration = Duration::from_millis(15);
const LARGEST_ALLOWANCE: Duration = Duration::from_millis(60);
/// A table whose schedules are costly gets a little more, to come near this many.
const FEWEST_RUNS: usize = 16;
/// The chances in 20 that the next schedule has one, two or three preemptions.
const SHARES: [u32; MOST_PREEMPTIONS] = [12, 6, 2];
/// How many of the schedules that one run offers are kept.
const MOST_OFFERS: usize = 64;
/// A point that conflicts with nothing counts as tried this many times as often.
const UNCONTESTED_PENALTY: u32 = 16;
/// More than a table that waits a bounded time for other threads is likely to try.
const IGNORED_YIELDS: u32 = 300;

struct Offer {
    schedule: Schedule,
    /// The code that its preemptions are in, and that of the last alone.
    key: u64,
    site: u64,
    penalty: u32,
}

/// How much has been searched.
#[derive(Default)]
pub(super) struct Coverage {
    pub(super) scenarios: u64,
    /// Schedules by their number of preemptions.
    pub(super) schedules: [u64; MOST_PREEMPTIONS + 1],
    pub(super) work: Duration,
    tries: FxHashMap<u64, u32>,
    sites: FxHashSet<u64>,
}

pub(super) struct Explorer<'r, 'c> {
    pub(super) runner: &'r mut Runner<'c>,
    pub(super) settings: Settings,
    pub(super) rng: Rng,
    pub(super) coverage: Coverage,
    /// The schedules that the running process has been through.
    pub(super) history: Vec<Schedule>,
}

/// The time that a run takes on a machine of today. Unlike the clock, it is the same in every repeat.
fn modelled_time(scenario: &Scenario, record: &Record) -> Duration {
    let process = if scenario.fresh_process || scenario.steps.iter().any(|step| step.op == Op::Fork)
    {
        600_000
    } else {
        0
    };
    let threads = 40_000 * scenario.threads() as u64;
    let prefill = 80 * scenario.prefill.len() as u64 + 2 * scenario.prefill_accesses;
    Duration::from_nanos(process + threads + prefill + 10 * record.accesses + record.bulk_bytes / 8)
}

impl Explorer<'_, '_> {
    pub(super) fn explore(&mut self, scenario: &Scenario) -> Result<(), Box<Failure>> {
        self.runner.restart();
        self.history.clear();
        self.coverage.scenarios += 1;
        let (before, mut offers) =
            (self.coverage.work, <[Vec<Offer>; MOST_PREEMPTIONS]>::default());
        let racers =
            scenario.steps.iter().filter(|step| step.phase == Phase::Racing && step.op != Op::Fork);
        let mut racers = racers.map(|step| step.thread).unique().collect_vec();
        self.rng.shuffle(&mut racers);
        let ignored_yields = if self.rng.u8(..4) == 0 { IGNORED_YIELDS } else { 0 };
        for _ in 0..racers.len() {
            let mut priorities = [usize::MAX; RACERS];
            priorities[..racers.len()].copy_from_slice(&racers);
            let schedule = Schedule { priorities, ignored_yields, ..Schedule::default() };
            self.run(scenario, Offer { schedule, key: 0, site: 0, penalty: 1 }, &mut offers)?;
            racers.rotate_left(1);
        }
        let allowance = if scenario.fresh_process { FRESH_PROCESS_ALLOWANCE } else { ALLOWANCE };
        // Faults in the reclaiming of memory often take two calls that free, and few scenarios have them.
        let freed = self
            .runner
            .record()
            .events()
            .iter()
            .filter(|event| matches!(event.what, Happening::Freed { .. }));
        let frees_twice = !freed.map(|event| event.step).all_equal();
        let allowance = if frees_twice && self.rng.bool() { allowance * 4 } else { allowance };
        for runs in 0.. {
            let spent = self.coverage.work - before;
            let untried = (0..MOST_PREEMPTIONS)
                .filter(|_| spent < LARGEST_ALLOWANCE)
                .find(|&depth| offers[depth].iter().any(|offer| self.is_untried(offer, depth)));
            let has_time = spent < allowance || runs < FEWEST_RUNS && spent < allowance * 3;
            let depth = untried.or_else(|| has_time.then(|| self.draw_depth(&offers)).flatten());
            let Some(depth) = depth else { break };
            let best = offers[depth].iter().position_min_by_key(|offer| self.staleness(offer));
            let offer = offers[depth].remove(best.expect("there is an offer at that depth"));
            self.run(scenario, offer, &mut offers)?;
        }
        Ok(())
    }

    /// A conflict that appears only after a preemption is in code that handles a race, and so is suspect.
    fn is_untried(&self, offer: &Offer, depth: usize) -> bool {
        let is_tried = match depth {
            0 => self.coverage.tries.contains_key(&offer.key),
            _ => self.coverage.sites.contains(&offer.site),
        };
        offer.penalty == 1 && !is_tried
    }

    fn staleness(&self, offer: &Offer) -> (u32, bool) {
        let tries = self.coverage.tries.get(&offer.key).copied().unwrap_or(0);
        ((tries + 1).saturating_mul(offer.penalty), self.coverage.sites.contains(&offer.site))
    }

    fn draw_depth(&mut self, offers: &[Vec<Offer>]) -> Option<usize> {
        let depths = (0..MOST_PREEMPTIONS).filter(|&depth| !offers[depth].is_empty());
        let lots = depths
            .flat_map(|depth| std::iter::repeat_n(depth, SHARES[depth] as usize))
            .collect_vec();
        self.rng.choice(lots)
    }

    fn run(
        &mut self,
        scenario: &Scenario,
        offer: Offer,
        offers: &mut [Vec<Offer>],
    ) -> Result<(), Box<Failure>> {
        let depth = offer.schedule.preemptions.iter().flatten().count();
        trial(self.runner, scenario, offer.schedule, self.settings)
            .map_err(|failure| Box::new(Failure { earlier: self.history.clone(), ..*failure }))?;
        self.history.extend((!scenario.fresh_process).then_some(offer.schedule));
        self.settings.has_own_threads |= self.runner.record().started_a_thread;
        self.coverage.schedules[depth] += 1;
        self.coverage.work += modelled_time(scenario, self.runner.record());
        *self.coverage.tries.entry(offer.key).or_default() += 1;
        self.coverage.sites.insert(offer.site);
        let is_interrupted =
            scenario.steps.iter().any(|step| step.phase == Phase::Handler || step.op == Op::Fork);
        if depth < if is_interrupted { 1 } else { MOST_PREEMPTIONS } {
            offers[depth].extend(self.offers_after(scenario, &offer, depth, is_interrupted));
        }
        Ok(())
    }

    /// The schedules that add one preemption to the run that has just ended.
    fn offers_after(
        &mut self,
        scenario: &Scenario,
        parent: &Offer,
        depth: usize,
        is_interrupted: bool,
    ) -> Vec<Offer> {
        let record = self.runner.record();
        let last = parent.schedule.preemptions.iter().flatten().last();
        let is_last = |step, what| match last {
            Some(last) if last.step == step && last.access == 0 => what == Happening::Began,
            last => {
                last.is_some_and(|last| last.step == step)
                    && what == Happening::Paused(Pause::Preempted)
            }
        };
        let after = record
            .events()
            .iter()
            .rfind(|event| is_last(event.step, event.what))
            .map_or(0, |event| event.position);
        let has_handler = scenario.steps.iter().any(|step| step.phase == Phase::Handler);
        let mut offers = Vec::new();
        for point in points(record, scenario, after) {
            let thread = scenario.steps[point.step].thread;
            let others = (0..RACERS)
                .filter(|&other| other != thread && point.unfinished[other])
                .collect_vec();
            let is_contested = point.conflicts || is_interrupted;
            let targets = match (has_handler, is_contested) {
                (true, _) => vec![thread],
                (false, true) => others.clone(),
                (false, false) => self
                    .rng
                    .choice(others.clone())
                    .into_iter()
                    .filter(|_| depth == 0 && point.access > 0)
                    .collect(),
            };
            for to in targets {
                let mut schedule = parent.schedule;
                schedule.preemptions[depth] =
                    Some(Preemption { step: point.step, access: point.access, to });
                // The same place is worth another try with another kind of call next, or a third thread.
                let next = scenario.steps.iter().find(|step| step.races() && step.thread == to);
                let next = next.map(|step| std::mem::discriminant(&step.op));
                let key = FxBuildHasher.hash_one((parent.key, point.key, next, others.len()));
                let penalty = if is_contested { 1 } else { UNCONTESTED_PENALTY };
                offers.push(Offer { schedule, key, site: point.key, penalty });
            }
        }
        self.rng.shuffle(&mut offers);
        // A long loop offers one key many times, and must not crowd out the others.
        let mut repeats = FxHashMap::<u64, u32>::default();
        let rank = |offer: Offer| {
            let repeat = *repeats.entry(offer.key).and_modify(|count| *count += 1).or_default();
            let (tries, is_known) = self.staleness(&offer);
            ((tries.saturating_add(repeat), is_known), offer)
        };
        let ranked = offers.into_iter().map(rank).sorted_by_key(|(rank, _)| *rank);
        ranked.take(MOST_OFFERS).map(|(_, offer)| offer).collect()
    }
}
