//! A plain list of ids: the threads that one process had at one moment.

use crate::fault::excerpt;
use crate::process::Thread;
use crate::trace::Line;
use crate::{Fault, Process};
use std::collections::BTreeSet;

/// The headings that `ps` puts over thread ids.
const HEADINGS: [&str; 3] = ["TID", "LWP", "SPID"];

/// `ls` sorts as text and fills columns downwards, so the order in the file says nothing. Ids are
/// taken in rising order, which is start order unless the kernel's counter has wrapped.
pub(crate) fn read<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    max_threads: usize,
) -> Result<Process, Fault> {
    let mut ids = BTreeSet::new();
    for line in lines.filter(|line| !HEADINGS.contains(&line.text)) {
        for word in line.text.split_whitespace() {
            // `ls -m` adds commas, `ls -F` slashes, and `ls -a` the two dot entries.
            let id = word.trim_end_matches([',', '/']);
            if matches!(id, "." | "..") {
                continue;
            }
            let not_an_id = |_| Fault::NotAnId { line: line.number, text: excerpt(word) };
            ids.insert(id.parse().map_err(not_an_id)?);
            if ids.len() > max_threads {
                return Err(Fault::TooManyThreads);
            }
        }
    }
    if ids.is_empty() {
        return Err(Fault::Empty);
    }
    Ok(Process {
        pid: None,
        name: "id list".to_owned(),
        alive_at_end: ids.len(),
        threads: (0..).zip(ids).map(|(recycled, kernel)| Thread { kernel, recycled }).collect(),
    })
}
