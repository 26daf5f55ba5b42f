//! The stored form of a tidbench run, and the statistics over its samples.
//!
//! Everything that measures produces [`Results`]; everything that reports reads nothing else.

mod cell;
mod conclusion;
pub mod file;
mod key;
pub mod metric;
pub mod names;
pub mod numbers;
mod run;
pub mod stats;

pub use cell::{Cell, Change, HazardKind, Origin, Status, Verdict};
pub use conclusion::Conclusion;
pub use key::Key;
pub use metric::Metric;
pub use run::{Build, FORMAT, Machine, Results, Run, RunKind, Shard};
