//! Atomics and locks: the standard ones, or loom's in a strategy's models.
//!
//! The models take both `--cfg loom` and the `conformance` feature. A program that sets `--cfg loom` for
//! its own tests gets ordinary tables, and no dependency on loom.

#[cfg(all(loom, feature = "conformance"))]
use loom as real;
#[cfg(not(all(loom, feature = "conformance")))]
use std as real;

/// Whether these are loom's. A strategy should then start tiny, so that a few ids make it grow.
pub const UNDER_LOOM: bool = cfg!(all(loom, feature = "conformance"));

pub use real::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};
pub use real::sync::{Mutex, MutexGuard};
pub use real::thread::yield_now;

/// Locks a mutex whose holders never leave its data half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Defines a function as `const`, except in the loom models, whose atomics cannot be constants.
#[cfg(not(all(loom, feature = "conformance")))]
#[macro_export]
macro_rules! const_unless_loom {
    ($(#[$doc:meta])* $visibility:vis fn $($rest:tt)*) => { $(#[$doc])* $visibility const fn $($rest)* };
}

/// Defines a function as `const`, except in the loom models, whose atomics cannot be constants.
#[cfg(all(loom, feature = "conformance"))]
#[macro_export]
macro_rules! const_unless_loom {
    ($function:item) => {
        $function
    };
}
