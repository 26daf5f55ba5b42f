//! What each thread keeps for itself, and the hook that gives it up when the thread exits.
//!
//! A signal handler may interrupt any of this and enter it again, hence atomics in data that no
//! other thread sees.

use crate::values::{Cursor, Placement};
use crate::{Id, shortcut, thread};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, compiler_fence};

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
        local.bound.store(source == Source::Bound, Relaxed);
        local.id.store(id, Relaxed);
    });
    compiler_fence(SeqCst);
    shortcut::forget_own();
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

/// The values under the exit key: which round of key destructors this is.
const FIRST_ROUND: usize = 1;
const SECOND_ROUND: usize = 2;

/// Has [`on_exit`] called when this thread exits. A Rust thread-local destructor would allocate,
/// and could run before others that still use the tables.
pub(crate) fn hook_exit() {
    if !LOCAL.with(|local| local.hooked.load(Relaxed)) {
        let hooked = arm(FIRST_ROUND);
        LOCAL.with(|local| local.hooked.store(hooked, Relaxed));
    }
}

fn arm(round: usize) -> bool {
    // SAFETY: the key is valid and never deleted.
    exit_key().is_some_and(
        |key| unsafe { libc::pthread_setspecific(key, ptr::without_provenance(round)) } == 0,
    )
}

/// `None` if the process has used up its keys. Each exiting thread then strands two small blocks.
fn exit_key() -> Option<libc::pthread_key_t> {
    const NONE: usize = usize::MAX;
    static KEY: AtomicUsize = AtomicUsize::new(NONE);
    if KEY.load(Acquire) == NONE {
        let mut key = 0;
        // SAFETY: plain calls; the key that is deleted lost the race and was never shared.
        unsafe {
            if libc::pthread_key_create(&mut key, Some(on_exit)) != 0 {
                return None;
            }
            if KEY.compare_exchange(NONE, key as usize, AcqRel, Acquire).is_err() {
                libc::pthread_key_delete(key);
            }
        }
    }
    Some(KEY.load(Acquire) as libc::pthread_key_t)
}

extern "C" fn on_exit(round: *mut c_void) {
    // Other keys' destructors may still want this thread's slots, so wait a round for them.
    if round.addr() == FIRST_ROUND && arm(SECOND_ROUND) {
        return;
    }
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
