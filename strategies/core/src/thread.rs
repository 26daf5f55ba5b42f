//! The calling thread's id, which picks its own slot in every table.
//!
//! By default ids count up from 0 and are never given out twice, so no thread inherits a dead
//! thread's data. Nothing here locks or calls `malloc`.

use crate::ids::Counters;
use crate::local::{self, Source};
use crate::stack::{Link, Stack};
use crate::{Id, IdsExhausted, MAX_THREADS, pool};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static COUNTERS: Counters = Counters::new(MAX_THREADS as u64);
static RECYCLING: AtomicBool = AtomicBool::new(false);
static RETURNED: Stack = Stack::new();

/// An id on [`RETURNED`].
#[repr(C)]
struct Returned {
    link: Link,
    id: Id,
}

/// The calling thread's id, which it gets on first use.
#[inline]
pub fn id() -> Id {
    local::assigned_id().unwrap_or_else(assign)
}

#[cold]
fn assign() -> Id {
    let recycled = if RECYCLING.load(Relaxed) { take_returned() } else { None };
    local::assign_id(recycled.unwrap_or_else(|| COUNTERS.up()))
}

/// Gives the calling thread the next id down from [`MAX_THREADS`], which keeps a tool's own threads
/// apart from the program's. Call it first thing: values under an earlier id stay under that id.
pub fn become_internal() -> Result<Id, IdsExhausted> {
    COUNTERS.down().inspect(|&id| bind(id))
}

/// Gives the calling thread an id of the caller's choice, such as its kernel id. Threads that are
/// bound to one id share its values, so bind either all threads or none.
pub fn bind(id: Id) {
    local::set_id(id, Source::Bound);
}

/// Whether a counted id goes to a new thread once its holder has exited. That bounds the tables by
/// the threads alive, at a price: the new thread finds whatever the old one left in them.
///
/// An id is given back after the thread's `thread_local` destructors, in Rust or C++, and after one
/// round of its pthread key destructors. Any access later than that takes a new id.
pub fn recycle_ids(recycle: bool) {
    RECYCLING.store(recycle, Relaxed);
}

/// Called as a thread with a counted id exits.
pub(crate) fn give_back(id: Id) {
    if !RECYCLING.load(Relaxed) {
        return;
    }
    // With no memory for the note, the id is simply never reused.
    let Ok(node) = pool::allocate(size_of::<Returned>()) else { return };
    local::set_id(local::NO_ID, Source::Counted);
    // SAFETY: the block is ours, is large and aligned enough, and stays mapped for ever.
    unsafe {
        (*node.cast::<Returned>().as_ptr()).id = id;
        RETURNED.push(node.cast());
    }
}

fn take_returned() -> Option<Id> {
    let node = RETURNED.pop()?;
    // SAFETY: `give_back` allocated and filled it, and popping made it ours.
    unsafe {
        let id = (*node.cast::<Returned>().as_ptr()).id;
        pool::release(node.cast(), size_of::<Returned>());
        Some(id)
    }
}
