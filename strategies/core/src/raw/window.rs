//! The readers' view of an array that is replaced as it grows.

use super::Slot;
use super::sync::Ordering::{Acquire, Release};
use super::sync::{AtomicPtr, AtomicUsize};
use std::ptr::NonNull;

/// A slice of slots that can be swapped for a longer one under its readers.
pub struct Window {
    start: AtomicPtr<Slot>,
    len: AtomicUsize,
}

impl Default for Window {
    fn default() -> Self {
        Self::new()
    }
}

impl Window {
    crate::const_unless_loom! {
        /// No slots.
        pub fn new() -> Self {
            Self { start: AtomicPtr::new(NonNull::dangling().as_ptr()), len: AtomicUsize::new(0) }
        }
    }

    /// The slots last shown; during a `show`, perhaps the new ones cut to the old length.
    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        // SAFETY: that is a length that was shown.
        unsafe { self.first(self.len.load(Acquire)) }
    }

    /// The slot of `id`, if it is in view.
    #[inline(always)]
    pub fn slot(&self, id: crate::Id) -> Option<&Slot> {
        let (at, len) = (usize::try_from(id).ok()?, self.len.load(Acquire));
        // The start is loaded last, so that an id past the end does not pay for it.
        // SAFETY: as above.
        (at < len).then(|| &unsafe { self.first(len) }[at])
    }

    /// # Safety
    ///
    /// `len` was read from `self.len`. That is written last, so the start is never older than it.
    #[inline(always)]
    unsafe fn first(&self, len: usize) -> &[Slot] {
        // SAFETY: slices only get longer, so this one has `len` slots, and `show`'s caller keeps it
        // alive.
        unsafe {
            let start = self.start.load(Acquire);
            std::hint::assert_unchecked(!start.is_null());
            std::slice::from_raw_parts(start, len)
        }
    }

    /// Puts `slots` in view.
    ///
    /// # Safety
    ///
    /// They are no fewer than before and outlive every use of the window. Calls do not overlap.
    pub unsafe fn show(&self, slots: &[Slot]) {
        self.start.store(slots.as_ptr().cast_mut(), Release);
        self.len.store(slots.len(), Release);
    }
}
