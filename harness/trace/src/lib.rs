//! The threads of a real program: recording them, and replaying their ids.
//!
//! [`Trace::load`] reads a recording or a plain list of ids. Each [`Process`] in it says which id
//! each of its threads would get under each [`Scheme`].

mod event;
mod fault;
mod list;
mod process;
mod replay;
mod scheme;
mod trace;

pub use fault::{Fault, LoadError};
pub use process::Process;
pub use scheme::Scheme;
pub use trace::{MAX_THREADS, Source, Trace};
