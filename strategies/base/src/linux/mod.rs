//! What this crate needs from the system, on Linux. Nothing here waits or calls `malloc`, so tables can
//! grow in a signal handler and after a fork.

pub(crate) mod exit;
mod heap;
pub(crate) mod pages;
pub mod pool;

pub use exit::forks;
