//! Starting and joining threads.

use crate::finding::Outcome;
use std::thread::{self, Builder, ScopedJoinHandle};
use tidbench_child::stack_bytes;

/// Past the largest limit that profilers have shipped with, by as much as their own test goes.
pub(crate) const PAST_THE_LIMIT: usize = 4096 + 24;

/// For one of a few threads.
pub(crate) fn builder() -> Builder {
    Builder::new().stack_size(stack_bytes(1))
}

/// Waits until the thread is gone, with its destructors run.
pub(crate) fn join<R>(thread: ScopedJoinHandle<R>) -> R {
    thread.join().expect("a panic ends the process")
}

pub(crate) fn on_new_thread<R: Send>(work: impl FnOnce() -> Outcome<R> + Send) -> Outcome<R> {
    thread::scope(|scope| join(builder().spawn_scoped(scope, work)?))
}
