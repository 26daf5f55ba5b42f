//! Child processes whose crashes and hangs are results.
//!
//! The parent holds a [`Child`] and asks it questions in JSON. The child calls [`serve`], and
//! [`progress`] as it works: it is hung when that stops, however long the whole answer takes.

mod ending;
mod interrupt;
mod machine;
mod parent;
mod serve;
mod status_page;

pub use ending::{last_words, outside_cause};
pub use interrupt::{catch_interrupts, interrupted};
pub use machine::{memory_file, memory_limit, stack_bytes, thread_limits};
pub use parent::{Child, Failure, Launcher, Limits};
pub use serve::{connect, current_step, doing, memory_refused, progress, serve};
