//! What can be told about a process that has ended.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// How much of the end of a crashed process's output is quoted.
const QUOTED_BYTES: u64 = 400;

/// What ended the process, if that was nothing that it did.
pub fn outside_cause(exit: ExitStatus) -> Option<&'static str> {
    match exit.signal()? {
        libc::SIGKILL => Some("another process, such as the out-of-memory killer"),
        libc::SIGXCPU => Some("the limit on processor time, ulimit -t"),
        libc::SIGXFSZ => Some("the limit on file size, ulimit -f"),
        _ => None,
    }
}

/// The end of a process's output as "; it said: ...", on one line, or nothing if it said nothing.
pub fn last_words(log: &File) -> String {
    let length = log.metadata().map_or(0, |log| log.len());
    let mut tail = vec![0; length.min(QUOTED_BYTES) as usize];
    let _ = log.read_exact_at(&mut tail, length.saturating_sub(QUOTED_BYTES));
    let tail = String::from_utf8_lossy(&tail).replace('\0', "");
    let lines = tail.lines().filter(|line| !line.starts_with("note: run with"));
    let words = Vec::from_iter(lines.flat_map(str::split_whitespace));
    if words.is_empty() { String::new() } else { format!("; it said: {}", words.join(" ")) }
}
