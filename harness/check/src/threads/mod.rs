//! Real threads, in the arrangements that hazards need.

mod crowd;
mod exit;
mod watch;

pub(crate) use crowd::with_crowd;
pub(crate) use exit::{Stage, at_exit};
pub(crate) use watch::{Vigil, Watch, cpu_time};

use crate::finding::{Outcome, ensure};
use crate::table::{Held, Mark, Table, or_nothing};

use std::thread::{self, Builder, ScopedJoinHandle};

/// Small enough that thousands fit, and that the C library keeps many for reuse.
const STACK_BYTES: usize = 256 << 10;

/// Past the largest limit that profilers have shipped with, by as much as their own test goes.
pub(crate) const PAST_THE_LIMIT: usize = 4096 + 24;

pub(crate) fn builder() -> Builder {
    Builder::new().stack_size(STACK_BYTES)
}

/// Waits until the thread is gone, with its destructors run.
pub(crate) fn join<R>(thread: ScopedJoinHandle<R>) -> R {
    thread.join().expect("a panic ends the process")
}

pub(crate) fn on_new_thread<R: Send>(work: impl FnOnce() -> Outcome<R> + Send) -> Outcome<R> {
    thread::scope(|scope| join(builder().spawn_scoped(scope, work)?))
}

/// The calling thread's own value, which is `mark` unless the slot was taken, checked to be there on
/// a second look. `None` is a refusal.
pub(crate) fn settle(table: &Table, mark: Mark) -> Outcome<Option<Held>> {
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
