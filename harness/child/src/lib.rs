//! Child processes whose crashes and hangs are results.
//!
//! The parent holds a [`Child`] and asks it questions in JSON. The child calls [`serve`], and
//! [`progress`] as it works: it is hung when that stops, however long the whole answer takes.

mod board;
mod interrupt;
mod parent;
mod serve;

pub use interrupt::{catch_interrupts, interrupted};
pub use parent::{Child, Failure, Launcher, Limits};
pub use serve::{doing, progress, serve};
