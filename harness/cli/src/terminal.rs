//! Standard output and standard error. A reader that has gone, such as `head`, changes nothing else.

use itertools::Itertools;
use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use tidbench_results::text::printable;

/// Writes a result to standard output.
pub(crate) fn show(text: impl Display) {
    let _ = write!(stdout(), "{text}");
}

/// Writes a line to standard error. Lines quote users' files and names, which must not be able to
/// drive the terminal.
pub(crate) fn say(line: impl Display) {
    let line = line.to_string().lines().map(printable).join("\n");
    let _ = writeln!(stderr(), "{}", line.trim_end());
}
