#![doc = include_str!("../README.md")]

#[cfg(feature = "conformance")]
pub mod conformance;
mod counters;
mod group;
mod ids;
pub mod raw;
mod refusal;
mod strategy;
pub mod subject;
mod table;
pub mod thread;

pub use counters::{Id, IdsExhausted, MAX_THREADS};
pub use group::Group;
pub use ids::{Ids, Recycled, Unique};
pub use refusal::Refusal;
pub use strategy::{Strategy, Uncached};
pub use table::Table;
