//! The lines of a trace file.

/// A line that is neither blank nor a comment, trimmed.
#[derive(Clone)]
pub(crate) struct Line<'a> {
    pub(crate) number: usize,
    pub(crate) text: &'a str,
    /// The file ends before this line does.
    pub(crate) unfinished: bool,
}

/// Lines end in LF or CR LF, or in a bare CR in a file whose first line does.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let first = text.split('\n').next().unwrap_or_default();
    let end =
        if first.trim_end().contains('\r') || first.len() == text.len() { '\r' } else { '\n' };
    let line = move |(number, raw): (usize, _)| Line {
        number,
        text: str::trim(raw),
        unfinished: !raw.ends_with(end),
    };
    let lines = (1..).zip(text.split_inclusive(end)).map(line);
    lines.filter(|line| !line.text.is_empty() && !line.text.starts_with('#'))
}
