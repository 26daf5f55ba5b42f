//! The search: survey the table, then explore one generated scenario after another until the work is done.

mod explain;
mod explore;
mod points;
mod shrink;
mod stretches;
mod survey;
mod trial;

use super::control::{Runner, Schedule, Settings};
use super::generate::generate;
use super::pattern::{Interruption, Pattern, Plan};
use super::scenario::{Op, Phase};
use crate::context::Context;
use crate::finding::{Finding, Outcome};
use crate::fork;
use explore::{Coverage, Explorer};
use std::time::Duration;
use survey::Survey;
use trial::{Failure, trial};

/// With less of its work done, a search is not judged.
const REQUIRED_SHARE: f64 = 0.1;

/// The searches for properties are short already, and with less effort would say yes too easily.
const LEAST_FOR_A_PROPERTY: f64 = 0.5;

/// A search that has done the required share of its work may end early: on a slow table by the
/// processor time that it has taken, and on a busy machine by the clock.
fn is_overdue(work: Duration, elapsed: Duration) -> bool {
    fork::usage().0 > 4 * work + Duration::from_secs(2)
        || elapsed > 10 * work + Duration::from_secs(15)
}

pub(super) fn search(context: &Context, plan: &Plan, patterns: &[Pattern]) -> Outcome<String> {
    let (claims, mut rng) = (&context.claims, context.rng());
    let mut runner = Runner::new(context)?;
    let settings = Settings { has_own_threads: claims.starts_threads, ..Settings::default() };
    let mut survey = Survey { runner: &mut runner, settings, has_accepted: false };
    let by_id = patterns.iter().any(|pattern| !pattern.uses_own_slots(claims));
    let own_slots = patterns.iter().any(|pattern| pattern.uses_own_slots(claims));
    let terrain = survey.terrain(&mut rng, claims, by_id, own_slots);
    let Survey { settings, has_accepted, .. } = survey;
    let terrain = terrain.map_err(|failure| report(context, &mut runner, failure, settings))?;
    if !has_accepted || by_id && terrain.paths.is_empty() {
        return Err(Finding::refuses_everything());
    }
    context.stay_on_one_core();

    let settings = Settings { impatient: plan.interruption.is_some(), ..settings };
    let mut explorer = Explorer {
        runner: &mut runner,
        settings,
        rng: rng.fork(),
        coverage: Coverage::default(),
        history: Vec::new(),
    };
    let least = if plan.interruption.is_some() { LEAST_FOR_A_PROPERTY } else { 0.0 };
    let work = Duration::from_millis(plan.work).mul_f64(context.effort.scale.max(least));
    for &pattern in patterns.iter().cycle() {
        let (done, elapsed) = (explorer.coverage.work, context.elapsed());
        let has_tried_all = explorer.coverage.scenarios >= patterns.len() as u64;
        let has_done_enough = has_tried_all && done >= work.mul_f64(REQUIRED_SHARE);
        if has_tried_all && done >= work && elapsed >= context.effort.search_time {
            break;
        } else if has_done_enough
            && elapsed >= context.effort.search_time
            && is_overdue(work, elapsed)
        {
            let share = 100.0 * done.div_duration_f64(work);
            return Ok(format!(
                "{}; it was slow, so that is {share:.0}% of the usual search",
                describe(&explorer.coverage, plan)
            ));
        } else if !has_done_enough && elapsed > context.effort.time_cap {
            return Err(Finding::out_of_time(context.effort.time_cap));
        }
        let scenario = generate(&mut rng, claims, &terrain, pattern, plan.interruption);
        if let Err(failure) = explorer.explore(&scenario) {
            let settings = explorer.settings;
            let earlier = explorer.coverage.schedules.iter().sum::<u64>();
            return Err(report(context, &mut runner, failure, settings)
                .when(format_args!("in schedule {} of the search", earlier + 1)));
        }
    }
    Ok(describe(&explorer.coverage, plan))
}

fn describe(coverage: &Coverage, plan: &Plan) -> String {
    let ([_, one, two, three], all) = (coverage.schedules, coverage.schedules.iter().sum::<u64>());
    let kinds = match plan.interruption {
        None => format!("{one} with one preemption, {two} with two and {three} with three"),
        Some(Interruption::Signal) => format!("{one} with a handler just before or inside a call"),
        Some(Interruption::Fork) => format!("{one} with a fork just before or inside a call"),
    };
    format!("right in {all} schedules of {} scenarios: {kinds}", coverage.scenarios)
}

/// Shrinks and explains a failure. One that needs a signal or a fork shows only that a property is absent.
fn report(
    context: &Context,
    runner: &mut Runner,
    mut failure: Box<Failure>,
    settings: Settings,
) -> Finding {
    if matches!(failure.finding, Finding::Unjudged(_)) {
        return failure.finding;
    }
    let mut plain = failure.scenario.clone();
    plain.steps.retain(|step| step.op != Op::Fork);
    plain
        .steps
        .iter_mut()
        .filter(|step| step.phase == Phase::Handler)
        .for_each(|step| step.phase = Phase::Racing);
    let mut is_interrupted = plain.steps != failure.scenario.steps;
    if is_interrupted
        && let Err(fault) =
            trial(runner, &plain, Schedule::default(), Settings { impatient: false, ..settings })
    {
        (failure, is_interrupted) = (fault, false);
    }
    let failure = shrink::shrink(runner, failure, settings);
    context.explain(explain::explain(&failure));
    let has_forked = failure.scenario.steps.iter().any(|step| step.op == Op::Fork);
    let preemptions = failure.schedule.preemptions.iter().flatten().count();
    match (is_interrupted, preemptions) {
        (true, _) if has_forked => failure.finding.outside_the_contract().when("after a fork"),
        (true, _) => {
            failure.finding.outside_the_contract().when("when a signal handler used the table")
        }
        (false, 0) => failure.finding.when("with no preemption"),
        (false, 1) => failure.finding.when("after one preemption"),
        (false, _) => failure.finding.when(format_args!("after {preemptions} preemptions")),
    }
}
