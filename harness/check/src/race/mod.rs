//! Races that do not depend on luck.
//!
//! `generate` draws scenarios of a few threads with a few calls each. `search` chooses schedules for
//! them, `control` runs each schedule in a forked process, and `history` judges what the calls returned.

// Without the translator, only the sanitizers and `full_speed` use the scenarios.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

#[cfg(target_arch = "x86_64")]
mod control;
mod execution;
pub(crate) mod full_speed;
mod generate;
mod history;
mod paths;
mod pattern;
mod sanitize;
mod scenario;
#[cfg(target_arch = "x86_64")]
mod search;

pub(crate) use pattern::{IdRole, Interruption, OwnRole, Pattern, Plan, Start};
pub(crate) use sanitize::{Sanitizer, sanitize};

use crate::context::Context;
use crate::finding::{Outcome, needs};

/// Searches the schedules of the plan's scenarios, and says how many there were.
pub(crate) fn search(context: &Context, plan: &Plan) -> Outcome<String> {
    let patterns = Vec::from_iter(
        plan.patterns.iter().copied().filter(|pattern| pattern.applies(&context.claims)),
    );
    needs(!patterns.is_empty(), "the table does not offer the calls that this hazard races")?;
    #[cfg(target_arch = "x86_64")]
    return search::search(context, plan, &patterns);
    #[cfg(not(target_arch = "x86_64"))]
    Err(crate::finding::Finding::Unjudged("threads can be preempted only on x86-64".into()))
}
