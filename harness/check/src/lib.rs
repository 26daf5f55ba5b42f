//! Finds the faults and the properties of a per-thread table.
//!
//! The parent calls [`run`], which puts each [`Hazard`] to each [`Candidate`] in a child process. The
//! child builds the same Rust candidates and calls [`serve`].

mod candidate;
mod cell;
mod child;
mod claims;
mod context;
mod finding;
mod fork;
mod hazard;
mod hazards;
mod options;
mod parent;
mod race;
mod script;
pub mod specimens;
mod stacks;
mod stall;
mod symbols;
mod table;
mod thread_ids;
mod threads;
#[cfg(target_arch = "x86_64")]
mod translate;
mod watchdog;

pub use candidate::Candidate;
pub use child::serve;
pub use hazard::Hazard;
pub use hazards::hazards;
pub use options::{Options, QUICK_EFFORT};
pub use parent::run;
