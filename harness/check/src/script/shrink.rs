//! Cuts a failing script down to the steps that matter.

use super::model::replay;
use super::step::Step;
use crate::context::Context;
use crate::finding::{Explanation, Finding};
use crate::threads::on_new_thread;
use itertools::Itertools;
use std::time::{Duration, Instant};
use tidbench_child::doing;

const PATIENCE: Duration = Duration::from_millis(300);
/// How many runs of steps are shown at each end of a long script.
const SHOWN: usize = 6;

/// `finding`, which `steps` show, or one that fewer of them do.
pub(super) fn smallest(context: &Context, steps: &[Step], mut finding: Finding) -> Finding {
    let Finding::Wrong(first) = finding.clone() else { return finding };
    let (mut steps, started) = (steps.to_vec(), Instant::now());
    let in_time = || started.elapsed() < PATIENCE;
    let mut attempt = |steps: &mut Vec<Step>, mut fewer: Vec<Step>| {
        doing(format_args!("looking for fewer steps that show this: {first}"));
        // A new thread has nothing cached from the tables of earlier attempts.
        let replayed = on_new_thread(|| Ok(replay(context, &fewer, |_, _| in_time())));
        let Ok(Err((taken, found @ Finding::Wrong(_)))) = replayed else {
            return false;
        };
        // Once time is up, a replay stops early and its count of steps means nothing.
        if in_time() {
            fewer.truncate(taken);
            (*steps, finding) = (fewer, found);
        }
        true
    };
    if let Some((&last, earlier)) = steps.split_last() {
        let writes = earlier.iter().filter(|step| !matches!(step, Step::Get(_) | Step::Visit));
        let writes = writes.copied().chain([last]).collect();
        attempt(&mut steps, writes);
    }
    let mut span = steps.len();
    while span > 1 && in_time() {
        span = span.div_ceil(2);
        let mut start = 0;
        while start < steps.len() && in_time() {
            let fewer = [&steps[..start], &steps[steps.len().min(start + span)..]].concat();
            if !attempt(&mut steps, fewer) {
                start += span;
            }
        }
    }
    let steps = in_words(&steps);
    context.explain(Explanation { text: String::new(), cause: Some(steps.clone()) });
    finding.when(format_args!("after these steps: {steps}"))
}

fn in_words(steps: &[Step]) -> String {
    let runs = steps.chunk_by(
        |a, b| matches!((a, b), (Step::Set(a), Step::Set(b)) if a.checked_add(1) == Some(*b)),
    );
    let mut runs = runs
        .map(|run| match run {
            [first, .., Step::Set(last)] => format!("{first} to {last}"),
            _ => run[0].to_string(),
        })
        .collect_vec();
    if runs.len() > 2 * SHOWN + 1 {
        runs.splice(SHOWN..runs.len() - SHOWN, [format!("... ({} steps in all)", steps.len())]);
    }
    runs.join(", ")
}
