//! The calling thread's id in every table that has the default policy, [`Unique`](crate::Unique).

use crate::counters::{COUNTERS, Id};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Stands for an id that has not been assigned yet.
pub(crate) const NO_ID: Id = Id::MAX;

thread_local! {
    // It is atomic because a signal handler may assign it too. With no destructor, it takes no check to
    // reach, and is still there while the thread exits.
    static ID: AtomicU64 = const { AtomicU64::new(NO_ID) };
}

/// The calling thread's id, which it gets on first use. Ids count up from 0 and are never given out
/// twice. This neither locks nor calls `malloc`.
#[inline]
pub fn id() -> Id {
    match assigned() {
        NO_ID => assign(),
        id => id,
    }
}

/// The thread's id, or [`NO_ID`].
#[inline(always)]
pub(crate) fn assigned() -> Id {
    ID.with(|id| id.load(Relaxed))
}

#[cold]
fn assign() -> Id {
    let ours = COUNTERS.up();
    ID.with(|id| id.compare_exchange(NO_ID, ours, Relaxed, Relaxed)).err().unwrap_or(ours)
}
