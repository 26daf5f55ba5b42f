//! One schedule of one scenario, and all that is kept of it if it fails.

use super::points::use_after_free;
use crate::finding::Finding;
use crate::race::control::{Event, Runner, Schedule, Settings};
use crate::race::scenario::Scenario;
use crate::stacks;

pub(super) struct Failure {
    pub(super) finding: Finding,
    pub(super) scenario: Scenario,
    pub(super) schedule: Schedule,
    pub(super) events: Vec<Event>,
    /// As [`stacks`] writes them.
    pub(super) stacks: String,
}

pub(super) fn trial(
    runner: &mut Runner,
    scenario: &Scenario,
    schedule: Schedule,
    settings: Settings,
) -> Result<(), Box<Failure>> {
    let mut outcome = runner.run(scenario, schedule, settings);
    // It is the cause of any wrong answer or crash that came after it.
    if let Some((step, instruction)) = use_after_free(runner.record(), scenario) {
        stacks::record_instruction(stacks::MISUSE, instruction as usize);
        outcome = Err(Finding::Wrong(format!(
            "thread {} used freed memory",
            scenario.steps[step].thread
        )));
    }
    outcome.map_err(|finding| {
        runner.restart();
        let events = runner.record().events().to_vec();
        Box::new(Failure {
            finding,
            scenario: scenario.clone(),
            schedule,
            events,
            stacks: stacks::take(),
        })
    })
}
