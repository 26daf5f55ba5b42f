//! Probes of the installed runtime. Each case runs in a fresh child, so a hang or a fault is a result.

mod child;
pub mod heap;
mod parent;
mod replay;

pub use child::serve;
pub use heap::heap;
pub use parent::{CannotProbe, Findings, LIMITS};
pub use replay::replay;
