//! Why a file is not a usable trace.

use crate::event::VERSION;
use std::path::PathBuf;

/// The most threads in one trace, over all its processes.
pub const MAX_TRACE_THREADS: usize = 1 << 24;

/// Why [`crate::Trace::load`] failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum LoadError {
    #[error(transparent)]
    File(#[from] tidbench_results::file::Error),
    #[error("{0}: {1}")]
    Contents(PathBuf, BadTrace),
}

/// What is wrong with a trace's text. Lines count from 1.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadTrace {
    #[error("no threads in it; make a trace with `tidbench record` or `ls /proc/PID/task`")]
    Empty,
    #[error(
        "more than the limit of {MAX_TRACE_THREADS} threads; keep only the first part of the file"
    )]
    TooManyThreads,
    #[error(
        "trace format {0} is newer than this tidbench, which reads {VERSION}; upgrade tidbench"
    )]
    Newer(u32),
    #[error(
        "line {line}: {text:?} is not a thread id; \
         list whole decimal numbers, one per line, as `ls /proc/PID/task` prints them"
    )]
    NotAnId { line: usize, text: String },
    #[error(
        "its columns seem to hold different things, as those of `ps` do; keep the heading line so \
         that the thread column can be found, or list only that: `ps -L -o tid= -p PID`"
    )]
    Columns,
    #[error("line {line}: {text:?} {why}; the trace is damaged, so copy or record it again")]
    Damaged { line: usize, text: String, why: &'static str },
}

/// Enough of `text` to recognise it, since a wrong file may be one enormous line.
pub(crate) fn excerpt(text: &str) -> String {
    const CHARACTERS: usize = 60;
    text.chars().take(CHARACTERS).collect()
}
