//! Measuring: from a selection to cells with figures.
//!
//! ```text
//! Selection -> Plan -> a Job per cell -> worker processes -> samples -> Cell
//! ```
//!
//! [`Bench`] runs a job in the calling process. The workers use it, and so does `cargo bench`.

mod bench;
mod clock;
mod contender;
mod exit_clock;
mod fault;
mod feasible;
mod floor;
pub mod host;
mod inputs;
mod job;
pub mod pattern;
mod plan;
mod runner;
mod solo;
mod threads;
mod value;
mod worker;
mod workers;
pub mod workload;

pub use bench::{Bench, Sample};
pub use contender::{Contender, Listing};
pub use fault::Fault;
pub use job::{Job, Jobs};
pub use plan::{BadSelection, Effort, Grid, Group, Plan, SUITES, Selection, choices};
pub use runner::measure;
pub use solo::{COUNTED_FUNCTION, Executed, Solo};
pub use worker::serve;
pub use workers::{Sampler, Stop, Workers};
