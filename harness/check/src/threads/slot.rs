//! Taking the calling thread's own slot, with the checks that every hazard makes.

use crate::claims::Claims;
use crate::finding::{Outcome, WHICH_HAD_EXITED, ensure};
use crate::table::{Held, Mark, Table, or_nothing};

/// The calling thread's own value, which is `mark` unless the slot was taken, checked to be there on
/// a second look. `None` is a refusal.
pub(crate) fn take_slot(table: &Table, mark: Mark) -> Outcome<Option<Held>> {
    let Some(first) = table.own(mark) else { return Ok(None) };
    ensure!(first.mark.number().is_some(), "a new thread's slot held {}", first.mark);
    still_holds(table, first.mark).map(|_| Some(first))
}

/// The calling thread's own value, checked to be `mark`.
pub(crate) fn still_holds(table: &Table, mark: Mark) -> Outcome<Option<Held>> {
    let now = table.own(Mark::nth(usize::MAX));
    let found = now.map(|held| held.mark);
    ensure!(
        found == Some(mark),
        "a thread's slot lost {mark}, and then gave {}",
        or_nothing(found)
    );
    Ok(now)
}

/// As [`take_slot`], for a new thread when every earlier one has exited but those with `living` marks.
pub(crate) fn take_empty_slot(
    claims: &Claims,
    table: &Table,
    mark: Mark,
    living: &[Option<Mark>],
) -> Outcome {
    let Some(Held { mark: found, .. }) = take_slot(table, mark)? else { return Ok(()) };
    ensure!(!living.contains(&Some(found)), "a new thread got the slot of another that is alive");
    ensure!(
        found == mark || claims.inherits,
        "a new thread's slot held {found} of an earlier thread, {WHICH_HAD_EXITED}"
    );
    Ok(())
}
