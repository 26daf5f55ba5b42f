//! The buffer that two specimens grow unsafely.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::{ptr, slice};
use tidstore::Refusal;
use tidstore::raw::Zeroed;

/// What a `std::vector` is, with a mutex for growth and none for access.
pub(super) struct Unguarded<T> {
    start: AtomicPtr<T>,
    len: AtomicUsize,
    growth: Mutex<()>,
    entries: PhantomData<T>,
}

impl<T> Default for Unguarded<T> {
    fn default() -> Self {
        Self {
            start: AtomicPtr::default(),
            len: 0.into(),
            growth: Mutex::new(()),
            entries: PhantomData,
        }
    }
}

impl<T> Unguarded<T> {
    pub(super) fn entries(&self) -> &[T] {
        match self.len.load(Acquire) {
            0 => &[],
            // SAFETY: none. This is the flaw: growth may free the buffer while it is in use.
            len => unsafe { slice::from_raw_parts(self.start.load(Acquire), len) },
        }
    }

    /// Moves the entries to a buffer that has `index`, and frees the old one. `write` runs under the mutex.
    pub(super) fn reach<R>(&self, index: usize, write: impl FnOnce(&T) -> R) -> Result<R, Refusal>
    where
        T: Zeroed,
    {
        let _growing = self.growth.lock();
        let old = self.entries();
        if index >= old.len() {
            let len = (index + 1).next_power_of_two().max(8);
            // SAFETY: zeros are valid entries, and the new buffer is the longer.
            unsafe {
                let new = libc::calloc(len, size_of::<T>()).cast::<T>();
                if new.is_null() {
                    return Err(Refusal::OutOfMemory);
                }
                ptr::copy_nonoverlapping(old.as_ptr(), new, old.len());
                libc::free(self.start.swap(new, Release).cast());
            }
            self.len.store(len, Release);
        }
        Ok(write(&self.entries()[index]))
    }
}

impl<T> Drop for Unguarded<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer and its entries are ours.
        unsafe {
            if !self.entries().is_empty() {
                ptr::slice_from_raw_parts_mut(*self.start.get_mut(), *self.len.get_mut())
                    .drop_in_place();
            }
            libc::free(self.start.get_mut().cast());
        }
    }
}
