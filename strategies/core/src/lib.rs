//! Tables with one slot per thread, for profilers, tracers and runtimes.
//!
//! A [`Table`] owns values and gives out plain references to them. How it finds a value from an id
//! is up to its [`Strategy`], the one trait that a new design implements. `tidstore-adaptive` is the
//! strategy to use unless measurements say otherwise.
//!
//! For one value per thread and no access by id, `tidstore-local` is smaller and faster.
//!
//! | module | for |
//! |---|---|
//! | [`thread`] | the calling thread's id |
//! | [`raw`] | writing a strategy |
//! | [`subject`] | measuring tables, also those that cannot give out plain references |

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
