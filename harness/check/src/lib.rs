//! Finds the faults and the properties of a per-thread table.
//!
//! The parent calls [`run`], which puts each [`Hazard`] to each [`Candidate`] in a child process. The
//! child builds the same candidates and calls [`serve`].

mod candidate;
mod cell;
mod child;
mod finding;
mod hazard;
mod hazards;
mod options;
mod parent;
mod probe;
mod race;
mod script;
pub mod specimens;
mod table;
mod threads;

pub use candidate::Candidate;
pub use child::serve;
pub use hazard::Hazard;
pub use hazards::hazards;
pub use options::Options;
pub use parent::run;
