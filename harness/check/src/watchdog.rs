//! Waits for a hazard's conclusion, and ends one that is hung or out of time.

use crate::context::Context;
use crate::finding::{Finding, Outcome};
use crate::stacks;
use crate::stall::{POLL, Stall};
use std::sync::mpsc::Receiver;
use std::time::Duration;
use tidbench_child::{current_step, progress};

/// One call may sleep or compute for `limit`.
pub(crate) fn watch(
    context: &Context,
    concluded: &Receiver<Outcome<String>>,
    limit: Duration,
) -> Outcome<String> {
    let mut stall = Stall::default();
    loop {
        if let Ok(outcome) = concluded.recv_timeout(POLL) {
            return outcome;
        }
        progress();
        if context.answers.has_advanced() {
            stall = Stall::default();
        } else if stall.has_lasted(context.answers.process(), limit) {
            stacks::record_threads_of(context.answers.process());
            let hung = Finding::Hung(format!("made no progress for {limit:?}{}", current_step()));
            return Err(if context.answers.is_outside_the_contract() {
                hung.outside_the_contract()
            } else {
                hung
            });
        }
        if context.elapsed() > context.effort.time_cap {
            return Err(Finding::out_of_time(context.effort.time_cap));
        }
    }
}
