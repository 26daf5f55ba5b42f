//! Tables with one slot per thread, for profilers, tracers and runtimes.
//!
//! A [`Table`] owns values and gives out plain references to them. How it finds a value from an id
//! is up to its [`Strategy`], the one trait that a new design implements. `tidstore-adaptive` is the
//! strategy to use unless measurements say otherwise.
//!
//! | module | for |
//! |---|---|
//! | [`thread`] | the calling thread's id: internal threads, recycling, ids of your own |
//! | [`raw`] | writing a strategy |
//! | [`subject`] | measuring tables that cannot give out plain references |

#[cfg(feature = "conformance")]
pub mod conformance;
mod exit;
mod group;
mod ids;
mod local;
mod pool;
pub mod raw;
mod refusal;
mod shortcut;
mod stack;
mod strategy;
pub mod subject;
mod table;
pub mod thread;
mod values;

pub use group::Group;
pub use ids::{Id, IdsExhausted, MAX_THREADS};
pub use refusal::Refusal;
pub use strategy::{Strategy, Uncached};
pub use table::Table;
