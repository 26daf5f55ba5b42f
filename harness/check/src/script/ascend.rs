//! Ever larger ids, for as long as a table can afford them.

use super::builder::Script;
use super::step::Step;
use crate::context::Context;
use crate::finding::Outcome;
use crate::fork::usage;
use std::time::Duration;

/// A table that is indexed by id takes twice as long with each power. That is no fault, so the climb
/// stops before it would pass for a hang or reach the memory cap.
const AFFORDABLE: Duration = Duration::from_millis(12);
/// No allocation that is sized by such an id succeeds, so a table must refuse it or be sparse.
const UNALLOCATABLE: u32 = 40;

/// Runs the scripts for ids around each of `powers` of two. Returns words for what was left out.
pub(crate) fn ascend(
    context: &Context,
    powers: impl Iterator<Item = u32>,
    scripts: impl Fn(u32) -> Vec<Script>,
) -> Outcome<String> {
    let (mut usual, mut visits_end, mut sets_end) = (None, None, None);
    for power in powers {
        let mut scripts = scripts(power);
        if power < UNALLOCATABLE && sets_end.is_some() {
            continue;
        } else if power < UNALLOCATABLE && visits_end.is_some() {
            // Address space that is only reserved costs nothing until a visit walks it.
            scripts.iter_mut().for_each(|script| script.0.retain(|&step| step != Step::Visit));
        }
        let started = usage().0;
        scripts.iter().try_for_each(|script| script.run(context))?;
        let took = usage().0 - started;
        if power < UNALLOCATABLE && took > AFFORDABLE + 2 * *usual.get_or_insert(took) {
            *if visits_end.is_none() { &mut visits_end } else { &mut sets_end } = Some(power + 1);
        }
    }
    let skipped = |what, from| {
        format!("; no {what} from 2^{from} to 2^{}, which would take too long", UNALLOCATABLE - 1)
    };
    Ok(sets_end
        .map(|from| skipped("sets", from))
        .or(visits_end.map(|from| skipped("visits", from)))
        .unwrap_or_default())
}
