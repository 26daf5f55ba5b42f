//! The ids that a harness gives its threads, to put every subject through the same pattern of ids.
//!
//! These switches reach [`Store::with_own`](crate::subject::Store::with_own) and nothing else. They do not affect
//! [`Table::own`](crate::Table::own), whose ids come from the table's own [`Ids`]. A table
//! remembers one value for each thread, so use one of those two calls on it, not both.

use crate::counters::{COUNTERS, Id, IdsExhausted};
use crate::ids::Ids;
use crate::refusal::Refusal;
use crate::thread::NO_ID;
use std::alloc::Layout;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, compiler_fence};
use tidstore_base::{Column, Shape};

static RECYCLING: AtomicBool = AtomicBool::new(false);
/// The recycled id that goes with each thread's area, plus one. Zero means that it has none yet.
static RECYCLED: Column = Column::new();

// These are atomic because signal handlers read them.
thread_local! {
    /// The id, if it is the thread's for good; otherwise `NO_ID`.
    static ID: AtomicU64 = const { AtomicU64::new(NO_ID) };
    /// The thread was bound to `NO_ID` itself.
    static BOUND_TO_MAX: AtomicBool = const { AtomicBool::new(false) };
}

/// The calling thread's id. Unless a switch here says otherwise, it is [`crate::thread::id`].
#[inline]
pub fn id() -> Id {
    match Assigned::hint() {
        NO_ID => id_slowly(),
        id => id,
    }
}

#[cold]
fn id_slowly() -> Id {
    if BOUND_TO_MAX.with(|bound| bound.load(Relaxed)) {
        return NO_ID;
    }
    // With no memory for a recycled id, the thread simply gets one that is never reused.
    RECYCLING.load(Relaxed).then(recycled_id).flatten().unwrap_or_else(|| {
        let id = crate::thread::id();
        ID.with(|kept| kept.store(id, Relaxed));
        id
    })
}

fn recycled_id() -> Option<Id> {
    const SHAPE: Shape = Shape::of(Layout::new::<AtomicU64>());
    // SAFETY: the column has this one shape and is never dropped, and its values start as zeros.
    let kept = unsafe { &*SHAPE.value(RECYCLED.own(SHAPE).ok()?).cast::<AtomicU64>() };
    if kept.load(Relaxed) == 0 {
        let _ = kept.compare_exchange(0, COUNTERS.up() + 1, Relaxed, Relaxed);
    }
    Some(kept.load(Relaxed) - 1)
}

/// Gives the calling thread an id of the caller's choice. Threads that are bound to one id share its
/// values, so bind either all threads or none.
pub fn bind(id: Id) {
    if id == NO_ID || id != Assigned::hint() {
        BOUND_TO_MAX.with(|bound| bound.fetch_or(id == NO_ID, Relaxed));
        compiler_fence(SeqCst);
        ID.with(|kept| kept.store(id, Relaxed));
        compiler_fence(SeqCst);
        tidstore_base::thread::forget_cached();
    }
}

/// Binds the calling thread to the next id down from [`MAX_THREADS`](crate::MAX_THREADS), as profilers
/// do with their own threads. The ids that count up skip these.
pub fn become_internal() -> Result<Id, IdsExhausted> {
    COUNTERS.down().inspect(|&id| bind(id))
}

/// Whether threads that have no id yet get one that goes to a new thread when they exit, at the same
/// point as with [`Recycled`](crate::Recycled).
pub fn recycle_ids(recycle: bool) {
    RECYCLING.store(recycle, Relaxed);
}

/// The policy that follows these switches.
pub(crate) struct Assigned;

impl Ids for Assigned {
    #[inline]
    fn current() -> Result<Id, Refusal> {
        Ok(id())
    }

    #[inline(always)]
    fn hint() -> Id {
        ID.with(|id| id.load(Relaxed))
    }
}
