//! A value that is set once, and whose empty state is all zero bytes.
//!
//! `boxcar` takes buckets of such entries straight from `calloc`, as its own vector does. The standard
//! `OnceLock` makes no such promise, so every entry of a new bucket would have to be written.

use boxcar::buckets::MaybeZeroable;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const EMPTY: u8 = 0;
const BEING_SET: u8 = 1;
const SET: u8 = 2;

pub(crate) struct Entry<T> {
    state: AtomicU8,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: one thread writes the value, and others get shared references to it only after that.
unsafe impl<T: Send + Sync> Sync for Entry<T> {}

// SAFETY: a zero state is `EMPTY`, and an uninitialised value may hold any bytes.
unsafe impl<T> MaybeZeroable for Entry<T> {
    fn zeroable() -> bool {
        true
    }
}

impl<T> Default for Entry<T> {
    fn default() -> Self {
        Self { state: AtomicU8::new(EMPTY), value: UnsafeCell::new(MaybeUninit::uninit()) }
    }
}

impl<T> Entry<T> {
    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the load pairs with the store of `SET`, which follows the only write of the value.
        (self.state.load(Acquire) == SET).then(|| unsafe { (*self.value.get()).assume_init_ref() })
    }

    /// If `init` panics, later callers wait for ever. A panic ends the measuring process anyway.
    #[inline(always)]
    pub(crate) fn get_or_init(&self, init: impl FnOnce() -> T) -> &T {
        if let Some(value) = self.get() {
            return value;
        }
        if self.state.compare_exchange(EMPTY, BEING_SET, Relaxed, Relaxed).is_ok() {
            // SAFETY: only this thread won the exchange, and nobody reads before `SET` is stored.
            unsafe { (*self.value.get()).write(init()) };
            self.state.store(SET, Release);
        }
        loop {
            match self.get() {
                Some(value) => return value,
                None => std::thread::yield_now(),
            }
        }
    }
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        if *self.state.get_mut() == SET {
            // SAFETY: the value was written, and is not used again.
            unsafe { self.value.get_mut().assume_init_drop() }
        }
    }
}
