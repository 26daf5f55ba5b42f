//! What this crate needs from the system, on Linux. Nothing here waits or calls `malloc`, so tables can
//! grow in a signal handler and after a fork.

mod errno;
pub(crate) mod exit;
mod heap;
mod lifeline;
pub(crate) mod pages;
pub mod pool;

pub use exit::forks;
pub(crate) use lifeline::Lifeline;
