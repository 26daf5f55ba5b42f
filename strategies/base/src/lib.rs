#![doc = include_str!("../README.md")]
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
mod hooks;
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
