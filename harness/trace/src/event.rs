//! The lines of a recorded trace, as docs/traces.md specifies them.

use std::fmt;

/// The first word of a recorded trace. The version follows it.
pub(crate) const MAGIC: &str = "tidbench-trace";

/// The format that is written. Every earlier one must stay readable.
pub(crate) const VERSION: u32 = 1;

/// What follows the time on a line.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event<'a> {
    Process { pid: u32, name: &'a str },
    Exec { pid: u32, name: &'a str },
    Start { pid: u32, tid: u32 },
    Exit { pid: u32, tid: u32 },
    End,
}

impl<'a> Event<'a> {
    /// Reads a whole line, time included.
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let (time, rest) = first_word(line);
        time.parse::<u64>().ok()?;
        let (kind, rest) = first_word(rest);
        if (kind, rest) == ("end", "") {
            return Some(Self::End);
        }
        let (pid, rest) = first_word(rest);
        let pid = pid.parse().ok()?;
        match kind {
            "process" => Some(Self::Process { pid, name: rest }),
            "exec" => Some(Self::Exec { pid, name: rest }),
            "start" => Some(Self::Start { pid, tid: rest.parse().ok()? }),
            "exit" => Some(Self::Exit { pid, tid: rest.parse().ok()? }),
            _ => None,
        }
    }
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Process { pid, name } => write!(f, "process {pid} {}", printable(name)),
            Self::Exec { pid, name } => write!(f, "exec {pid} {}", printable(name)),
            Self::Start { pid, tid } => write!(f, "start {pid} {tid}"),
            Self::Exit { pid, tid } => write!(f, "exit {pid} {tid}"),
            Self::End => f.write_str("end"),
        }
    }
}

/// A name that can neither break its line nor drive a terminal.
pub(crate) fn printable(name: &str) -> String {
    name.replace(char::is_control, "?")
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_start())
}
