//! What each thread keeps for itself.
//!
//! A signal handler may interrupt any of this and enter it again, hence atomics in data that no
//! other thread sees.

use crate::values::{Cursor, Placement};
use crate::{Id, exit, thread};
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, compiler_fence};

/// What [`cached_id`] gives before a thread has an id. A thread may also be bound to it.
pub(crate) const NO_ID: Id = Id::MAX;

#[derive(PartialEq)]
pub(crate) enum Source {
    Counted,
    Bound,
}

struct Local {
    id: AtomicU64,
    bound: AtomicBool,
    hooked: AtomicBool,
    cursors_in_use: AtomicBool,
    cursors: UnsafeCell<[Cursor; 2]>,
    /// Called when the id changes. Through a pointer, the cache of own values is linked only into
    /// programs that use it.
    forget_own: Cell<Option<fn()>>,
}

/// What this adds to each thread.
pub(crate) const BYTES: usize = size_of::<Local>();

thread_local! {
    // With no destructor, this costs no check to reach and is still there while the thread exits.
    static LOCAL: Local = const {
        Local {
            id: AtomicU64::new(NO_ID),
            bound: AtomicBool::new(false),
            hooked: AtomicBool::new(false),
            cursors_in_use: AtomicBool::new(false),
            cursors: UnsafeCell::new([Cursor::NONE, Cursor::NONE]),
forget_own: Cell::new(None),
        }
    };
}

#[inline(always)]
pub(crate) fn cached_id() -> Id {
    LOCAL.with(|local| local.id.load(Relaxed))
}

#[inline]
pub(crate) fn assigned_id() -> Option<Id> {
    let id = cached_id();
    (id != NO_ID || LOCAL.with(|local| local.bound.load(Relaxed))).then_some(id)
}

/// Takes `id`, unless a signal handler got the thread one first. Returns the thread's id.
pub(crate) fn assign_id(id: Id) -> Id {
    hook_exit();
    LOCAL.with(|local| local.id.compare_exchange(NO_ID, id, Relaxed, Relaxed)).err().unwrap_or(id)
}

pub(crate) fn set_id(id: Id, source: Source) {
    LOCAL.with(|local| {
        // A signal handler must not find the thread bound with no id. If `id` is `NO_ID`, one may
        // assign another before the flag is set, hence the second store.
        local.id.store(id, Relaxed);
        compiler_fence(SeqCst);
        if source == Source::Bound {
            local.bound.store(true, Relaxed);
            compiler_fence(SeqCst);
            local.id.store(id, Relaxed);
            compiler_fence(SeqCst);
        }
        local.forget_own.get().inspect(|forget| forget());
    });
}

pub(crate) fn on_new_id(forget: fn()) {
    LOCAL.with(|local| local.forget_own.set(Some(forget)));
}

/// Runs `place` on the thread's cursor, or returns `None` in a signal handler that interrupted
/// another use of it.
#[inline]
pub(crate) fn with_cursor<R>(
    placement: Placement,
    place: impl FnOnce(&mut Cursor) -> R,
) -> Option<R> {
    LOCAL.with(|local| {
        // Loom runs all its threads on one real thread, which would share the cursor.
        if cfg!(loom) || local.cursors_in_use.load(Relaxed) {
            return None;
        }
        local.cursors_in_use.store(true, Relaxed);
        compiler_fence(SeqCst);
        // SAFETY: only this thread reaches its cursors, and the flag keeps its handlers out.
        let result = place(unsafe { &mut (*local.cursors.get())[placement as usize] });
        compiler_fence(SeqCst);
        local.cursors_in_use.store(false, Relaxed);
        Some(result)
    })
}

/// Has [`leave`] called when this thread exits.
pub(crate) fn hook_exit() {
    if !LOCAL.with(|local| local.hooked.load(Relaxed)) {
        let hooked = exit::hook();
        LOCAL.with(|local| local.hooked.store(hooked, Relaxed));
    }
}

/// Gives up the thread's blocks, and its id if ids are recycled.
pub(crate) fn leave() {
    let counted = LOCAL.with(|local| {
        local.hooked.store(false, Relaxed);
        !local.bound.load(Relaxed)
    });
    for placement in [Placement::Packed, Placement::Apart] {
        with_cursor(placement, Cursor::leave);
    }
    if let Some(id) = assigned_id().filter(|_| counted) {
        thread::give_back(id);
    }
}
