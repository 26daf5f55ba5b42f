//! One table, called exactly as `tidbench.h` describes.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;
use tidstore::Id;

pub(crate) type Visit = unsafe extern "C" fn(*mut c_void, Id, *mut c_void);
pub(crate) type Destroy = unsafe extern "C" fn(*mut c_void);
pub(crate) type Get = unsafe extern "C" fn(*mut c_void, Id) -> *mut c_void;
pub(crate) type Set = unsafe extern "C" fn(*mut c_void, Id, *mut c_void) -> c_int;
pub(crate) type Each = unsafe extern "C" fn(*mut c_void, Visit, *mut c_void);
pub(crate) type Own = unsafe extern "C" fn(*mut c_void) -> *mut *mut c_void;

/// The functions that take a table.
#[derive(Clone, Copy)]
pub(crate) struct Calls {
    pub(crate) get: Get,
    pub(crate) own: Option<Own>,
    pub(crate) set: Set,
    pub(crate) each: Each,
    pub(crate) destroy: Destroy,
}

impl Calls {
    /// By id, such a table is empty and refuses everything. That saves others a test per call.
    pub(crate) fn own_only(own: Own, destroy: Destroy) -> Self {
        extern "C" fn get(_: *mut c_void, _: Id) -> *mut c_void {
            ptr::null_mut()
        }
        extern "C" fn set(_: *mut c_void, _: Id, _: *mut c_void) -> c_int {
            1
        }
        extern "C" fn each(_: *mut c_void, _: Visit, _: *mut c_void) {}
        Self { get, set, each, destroy, own: Some(own) }
    }
}

/// A plug-in's table of pointers that it does not own.
pub struct RawTable {
    handle: *mut c_void,
    calls: Calls,
}

// SAFETY: the header lets any thread call.
unsafe impl Send for RawTable {}
// SAFETY: as above; the one call that it restricts is `unsafe`.
unsafe impl Sync for RawTable {}

impl RawTable {
    /// # Safety
    ///
    /// `handle` is a live table that `calls` work on, and is the caller's to give.
    pub(crate) unsafe fn new(handle: *mut c_void, calls: Calls) -> Self {
        Self { handle, calls }
    }

    /// The pointer last set for `id`, or null.
    #[inline(always)]
    pub fn get(&self, id: Id) -> *mut c_void {
        // SAFETY: the header allows it at any time.
        unsafe { (self.calls.get)(self.handle, id) }
    }

    /// Stores `value`, or clears the slot if it is null. False is a refusal.
    ///
    /// # Safety
    ///
    /// No other `set` of this id overlaps this one.
    #[inline]
    pub unsafe fn set(&self, id: Id, value: *mut c_void) -> bool {
        // SAFETY: the caller keeps the header's one rule.
        unsafe { (self.calls.set)(self.handle, id, value) == 0 }
    }

    /// Gives `visitor` whatever the table visits. The table may hold a lock meanwhile.
    #[inline]
    pub fn each<F: FnMut(Id, *mut c_void)>(&self, mut visitor: F) {
        unsafe extern "C" fn visit<F: FnMut(Id, *mut c_void)>(
            context: *mut c_void,
            id: Id,
            value: *mut c_void,
        ) {
            // SAFETY: the context is the visitor below, which outlives the call.
            unsafe { (*context.cast::<F>())(id, value) }
        }
        // SAFETY: the header allows it at any time.
        unsafe { (self.calls.each)(self.handle, visit::<F>, (&raw mut visitor).cast()) }
    }

    /// Whether the table has the `own` function.
    #[inline(always)]
    pub fn has_own(&self) -> bool {
        self.calls.own.is_some()
    }

    /// The calling thread's slot; `None` if the table has no `own`, or gives null.
    #[inline(always)]
    pub fn own(&self) -> Option<NonNull<AtomicPtr<c_void>>> {
        // SAFETY: the header allows it at any time.
        NonNull::new(unsafe { self.calls.own?(self.handle) }.cast())
    }
}

impl Drop for RawTable {
    fn drop(&mut self) {
        // SAFETY: the table is ours, and no call is in progress.
        unsafe { (self.calls.destroy)(self.handle) }
    }
}
