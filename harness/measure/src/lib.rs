//! Measuring: from a selection to cells with figures.
//!
//! ```text
//! Selection -> Plan -> a Job per cell -> worker processes -> samples -> Cell
//! ```
//!
//! [`Bench`] runs a job in the calling process. The workers use it, and so does `cargo bench`.

mod bench;
mod contender;
mod crew;
mod fault;
mod feasible;
mod floor;
pub mod host;
mod job;
pub mod pattern;
mod plan;
mod runner;
mod script;
mod worker;
mod workers;
pub mod workload;

pub use bench::{Bench, Sample, Solo};
pub use contender::{Contender, Listing};
pub use fault::Fault;
pub use floor::Floor;
pub use job::{Job, Jobs};
pub use plan::{
    BadSelection, Effort, Grid, Group, MAX_IDS, MAX_THREADS, Plan, SUITES, Selection, Threads,
};
pub use runner::measure;
pub use worker::serve;
pub use workers::{Sampler, Stop, Workers};
