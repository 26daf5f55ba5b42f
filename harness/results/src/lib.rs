//! The stored form of a tidbench run, and the statistics over its samples.
//!
//! Everything that measures produces [`Results`]; everything that reports reads nothing else.

pub mod axis;
mod cell;
mod conclusion;
pub mod file;
pub mod key;
pub mod metric;
pub mod names;
pub mod numbers;
mod ring;
mod run;
pub mod stats;
pub mod text;
mod topology;
pub mod trend;
mod unit;

pub use cell::{Cell, CellKind, Change, HazardKind, Origin, Status, Verdict};
pub use conclusion::Conclusion;
pub use key::Key;
pub use metric::Metric;
pub use run::{Build, FORMAT, Machine, Results, Run, RunKind, Shard};
pub use topology::Topology;
pub use unit::Unit;
