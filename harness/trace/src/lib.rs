//! The threads of a real program: recording them, and replaying their ids.
//!
//! [`record()`] runs a program and writes its trace.
//!
//! [`Trace::load`] reads a recording or a plain list of ids. Each [`Process`] in it says which id
//! each of its threads would get under each [`Scheme`].

mod error;
mod event;
mod line;
mod list;
mod process;
mod record;
mod replay;
mod scheme;
mod trace;

pub use error::{BadTrace, LoadError};
pub use process::Process;
pub use record::{RecordError, exit_like, record};
pub use scheme::Scheme;
pub use trace::{Source, Trace};
