//! Atomics and locks: the standard ones, or loom's in this crate's own models.

#[cfg(all(loom, test))]
use loom as real;
#[cfg(not(all(loom, test)))]
use std as real;

pub(crate) use real::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
pub(crate) use real::sync::Mutex;

/// Defines a function as `const`, except in the models, whose atomics cannot be constants.
macro_rules! const_unless_loom {
    ($(#[$doc:meta])* $visibility:vis fn $($rest:tt)*) => {
        #[cfg(not(all(loom, test)))]
        $(#[$doc])* $visibility const fn $($rest)*
        #[cfg(all(loom, test))]
        $(#[$doc])* $visibility fn $($rest)*
    };
}
pub(crate) use const_unless_loom;
