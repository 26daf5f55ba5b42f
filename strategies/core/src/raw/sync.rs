//! Atomics and locks: the standard ones, or loom's under `--cfg loom`.

#[cfg(loom)]
use loom as real;
#[cfg(not(loom))]
use std as real;

pub use real::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence};
pub use real::sync::{Mutex, MutexGuard};
pub use real::thread::yield_now;

/// Locks a mutex whose holders never leave its data half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Defines a function as `const`, except under `--cfg loom`, whose atomics cannot be constants.
#[macro_export]
macro_rules! const_unless_loom {
    ($(#[$doc:meta])* $visibility:vis fn $($rest:tt)*) => {
        #[cfg(not(loom))]
        $(#[$doc])* $visibility const fn $($rest)*
        #[cfg(loom)]
        $(#[$doc])* $visibility fn $($rest)*
    };
}
