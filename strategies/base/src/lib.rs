//! The per-thread storage and the memory that `tidstore`, `tidstore-local` and the C library share.
//! Programs use one of those. This crate's interface follows their needs and may change at any time.
//!
//! Each running thread holds an *area*: a block of memory that passes to a new thread when its holder
//! exits. Each table holds an *offset*. A thread's slot in a table lies at that offset in its area, so
//! finding it takes one addition, and a thread's slots share no cache line with another thread's.
//!
//! A thread that has no area yet is pointed at a shared one that stays all zeros, and a table that has
//! no offset yet uses one that is never given out. So the fast path has one test, of the slot.
//!
//! | type | what its slots hold |
//! |---|---|
//! | [`Column`] | the values themselves, which stay in the area for its next holder |
//! | [`Cache`] | the address of a value that lives elsewhere, which is forgotten when the thread exits |
#![warn(unsafe_op_in_unsafe_fn)]
// The loom models build only the modules that have no statics, as loom's atomics cannot be statics.
#![cfg_attr(all(loom, test), allow(dead_code, unused_imports))]

#[cfg(not(all(loom, test)))]
mod area;
mod block;
#[cfg(not(all(loom, test)))]
mod cache;
#[cfg(not(all(loom, test)))]
mod column;
mod error;
mod lane;
#[cfg(not(all(loom, test)))]
mod lease;
mod lock;
mod recycler;
pub mod sanitizer;
mod slot;
mod sync;
#[cfg(not(all(loom, test)))]
pub mod thread;
#[cfg(not(all(loom, test)))]
pub mod values;

// `--cfg tidstore_portable` lets the portable code be tested on Linux.
#[cfg_attr(
    all(target_os = "linux", not(any(miri, tidstore_portable, all(loom, test)))),
    path = "linux/mod.rs"
)]
mod system;

pub use error::OutOfMemory;
pub use lock::ReentrantLock;
pub use slot::{Slot, Slots, State};
pub use system::{forks, pool};
#[cfg(not(all(loom, test)))]
pub use {cache::Cache, column::Column, column::Shape};
