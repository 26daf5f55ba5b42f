//! Cuts a failure down to the steps and preemptions that it needs.

use super::trial::{Failure, trial};
use crate::finding::Finding;
use crate::race::control::{MOST_PREEMPTIONS, Runner, Schedule, Settings};
use crate::race::scenario::{Op, Phase, Scenario};
use std::mem::discriminant;
use std::ops::Range;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(3);

struct Shrinker<'r, 'c> {
    runner: &'r mut Runner<'c>,
    settings: Settings,
    /// The failure shows only in a process that has run the scenario before.
    needs_warm_up: bool,
    smallest: Box<Failure>,
    started: Instant,
}

/// The smallest failure of the same kind that is found, with a backtrace for each pause.
pub(super) fn shrink(
    runner: &mut Runner,
    failure: Box<Failure>,
    settings: Settings,
) -> Box<Failure> {
    let settings = Settings { records_stacks: true, impatient: true, ..settings };
    let mut shrinker = Shrinker {
        runner,
        settings,
        needs_warm_up: false,
        smallest: failure,
        started: Instant::now(),
    };
    let repeats = [false, true].into_iter().any(|needs_warm_up| {
        shrinker.needs_warm_up = needs_warm_up;
        shrinker.attempt(|_, _| true)
    });
    if repeats {
        shrinker.drop_preemptions();
        shrinker.drop_prefill();
        shrinker.drop_steps();
        shrinker.drop_preemptions();
    }
    shrinker.smallest
}

/// Says false, and removes nothing, if the steps cannot go.
pub(super) fn remove_steps(
    scenario: &mut Scenario,
    schedule: &mut Schedule,
    range: Range<usize>,
) -> bool {
    // Without the thread's first use, a handler that only finds a slot would be creating one.
    let has_handler = scenario.steps.iter().any(|step| step.phase == Phase::Handler);
    let is_needed = |index: usize| {
        let step = scenario.steps[index];
        let finds_it = || {
            scenario.steps.iter().any(|other| {
                other.lane() == (step.thread, true)
                    && (other.op, other.table) == (step.op, step.table)
            })
        };
        has_handler && step.phase == Phase::Before && step.op == Op::Own && finds_it()
    };
    let is_preempted =
        schedule.preemptions.iter().flatten().any(|preemption| range.contains(&preemption.step));
    if is_preempted || range.clone().any(is_needed) {
        return false;
    }
    for preemption in
        schedule.preemptions.iter_mut().flatten().filter(|preemption| preemption.step >= range.end)
    {
        preemption.step -= range.len();
    }
    scenario.steps.drain(range);
    !scenario.steps.is_empty()
}

impl Shrinker<'_, '_> {
    /// Keeps the result of `change` if it still fails in the same way, and says whether it does.
    fn attempt(&mut self, change: impl FnOnce(&mut Scenario, &mut Schedule) -> bool) -> bool {
        let (mut scenario, mut schedule) = (self.smallest.scenario.clone(), self.smallest.schedule);
        if self.started.elapsed() > PATIENCE || !change(&mut scenario, &mut schedule) {
            return false;
        }
        self.runner.restart();
        if self.needs_warm_up {
            let plain = Schedule { preemptions: Default::default(), ..schedule };
            let _ = trial(
                self.runner,
                &scenario,
                plain,
                Settings { records_stacks: false, ..self.settings },
            );
        }
        let result = trial(self.runner, &scenario, schedule, self.settings);
        let kind = |finding: &Finding| discriminant(finding);
        let same =
            result.err().filter(|failure| kind(&failure.finding) == kind(&self.smallest.finding));
        if same.is_none() {
            crate::stacks::take();
        }
        same.map(|failure| self.smallest = failure).is_some()
    }

    fn drop_preemptions(&mut self) {
        self.attempt(|_, schedule| std::mem::take(&mut schedule.ignored_yields) != 0);
        for index in (0..MOST_PREEMPTIONS).rev() {
            self.attempt(|_, schedule| schedule.preemptions[index].take().is_some());
        }
    }

    fn drop_prefill(&mut self) {
        while self.attempt(|scenario, _| {
            let writes = scenario.prefill.len();
            scenario.prefill.truncate(writes / 2);
            writes > 0
        }) {}
    }

    /// Removes ever shorter runs of steps, from the end, as later steps cannot disturb the schedule.
    fn drop_steps(&mut self) {
        let mut span = self.smallest.scenario.steps.len();
        while span > 1 {
            span = span.div_ceil(2);
            let mut end = self.smallest.scenario.steps.len();
            while end > 0 && self.started.elapsed() < PATIENCE {
                let start = end.saturating_sub(span);
                self.attempt(|scenario, schedule| remove_steps(scenario, schedule, start..end));
                end = start;
            }
        }
    }
}
