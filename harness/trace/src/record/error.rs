//! Why a recording failed.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

/// Why [`crate::record()`] failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum RecordError {
    #[error("no command to record; put one after `--`")]
    NoCommand,
    #[error("command {0:?} was not found; check its spelling, or give its path")]
    NotFound(OsString),
    #[error("cannot run {0:?}: {1}; check that it is an executable program")]
    Unrunnable(OsString, io::Error),
    #[error("tracing is not permitted: {0}")]
    NotPermitted(String),
    #[error("cannot write {0}: {1}; name a file that you can write")]
    Unwritable(PathBuf, io::Error),
    #[error("{0} exists and is not a trace; move it, or name another file")]
    NotATrace(PathBuf),
    #[error("another tidbench is recording to {0}; wait for it, or name another file")]
    Busy(PathBuf),
    #[error("the command ran to its end ({2}), but its trace {0} is cut off: {1}")]
    CutOff(PathBuf, io::Error, ExitStatus),
    #[error("cannot trace the command: {0}")]
    System(#[from] io::Error),
}

impl RecordError {
    /// Whether the user's command or path is at fault, rather than the machine.
    pub fn is_bad_usage(&self) -> bool {
        !matches!(self, Self::NotPermitted(_) | Self::CutOff(..) | Self::System(_))
    }
}
