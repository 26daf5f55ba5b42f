//! A trace file of either kind.

use crate::error::{MAX_TRACE_THREADS, excerpt};
use crate::event::{MAGIC, VERSION};
use crate::{BadTrace, LoadError, Process, line, list, replay};
use std::cmp::Reverse;
use std::path::Path;
use tidbench_results::file::read_text;

/// The threads of one or more processes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub(crate) processes: Vec<Process>,
    pub(crate) source: Source,
}

/// What kind of file a trace came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A recording that runs to the end of its command.
    Recording,
    /// A recording that stops early, so the program may have made more threads.
    CutOffRecording,
    /// A list of ids, taken as all alive at once. It cannot show threads that had already exited.
    List,
}

impl Trace {
    /// Reads a recorded trace or a plain list of ids.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        read_text(path)?.parse().map_err(|fault| LoadError::Contents(path.into(), fault))
    }

    /// Every process, in start order. There is at least one.
    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    /// The process that created the most threads; of equals, the first.
    pub fn busiest(&self) -> &Process {
        let busiest = self.processes.iter().min_by_key(|p| Reverse(p.threads_created()));
        busiest.expect("a trace has a process")
    }

    /// What kind of file this was.
    pub fn source(&self) -> Source {
        self.source
    }

    fn read(text: &str, max_threads: usize) -> Result<Self, BadTrace> {
        let mut lines = line::lines(text).peekable();
        let Some(header) = lines.next_if(|line| line.text.starts_with(MAGIC)) else {
            return Ok(Self { processes: list::read(lines, max_threads)?, source: Source::List });
        };
        match header.text[MAGIC.len()..].split_whitespace().next().map(str::parse) {
            Some(Ok(VERSION)) => {
                let (processes, ended) = replay::read(lines, max_threads)?;
                Ok(Self {
                    processes,
                    source: if ended { Source::Recording } else { Source::CutOffRecording },
                })
            }
            Some(Ok(version)) if version > VERSION => Err(BadTrace::Newer(version)),
            _ => Err(BadTrace::Damaged {
                line: header.number,
                text: excerpt(header.text),
                why: "names no known format",
            }),
        }
    }
}

impl std::str::FromStr for Trace {
    type Err = BadTrace;

    fn from_str(text: &str) -> Result<Self, BadTrace> {
        Self::read(text, MAX_TRACE_THREADS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_one_thread_past_the_limit() {
        for three in ["7 8 9 9", "tidbench-trace 1\n0 process 7 a\n0 start 7 8\n0 process 9 b\n"] {
            assert!(Trace::read(three, 3).is_ok());
            assert_eq!(Trace::read(three, 2), Err(BadTrace::TooManyThreads));
        }
    }
}
