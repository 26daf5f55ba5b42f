//! A plain list of ids: the threads that were alive at one moment, as `ls` or `ps` prints them.

use crate::error::{BadTrace, excerpt};
use crate::line::Line;
use crate::process::{Process, Thread};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

/// The headings that `ps` puts over thread ids.
const HEADINGS: [&str; 3] = ["TID", "LWP", "SPID"];
/// How many lines are looked at to tell the columns of `ps` from those of `ls`.
const SAMPLED_LINES: usize = 1000;

/// `ls` sorts as text and fills columns downwards, so the order in the file says nothing. Ids are
/// taken in rising order, which is start order unless the kernel's counter has wrapped.
pub(crate) fn read<'a>(
    mut lines: Peekable<impl Iterator<Item = Line<'a>> + Clone>,
    max_threads: usize,
) -> Result<Vec<Process>, BadTrace> {
    let heading = lines.next_if(|line| column(line.text, &HEADINGS).is_some());
    let heading = heading.map_or("", |line| line.text);
    let (pid_column, id_column) = (column(heading, &["PID"]), column(heading, &HEADINGS));
    if id_column.is_none() && is_a_table(lines.clone()) {
        return Err(BadTrace::Columns);
    }
    let (mut processes, mut threads) = (BTreeMap::<_, BTreeSet<u64>>::new(), 0);
    for line in lines.filter(|line| line.text != heading && !HEADINGS.contains(&line.text)) {
        let field = |column| line.text.split_whitespace().nth(column).unwrap_or(line.text);
        let pid = pid_column.and_then(|column| field(column).parse().ok());
        let every_word = id_column.is_none().then(|| words(line.text));
        for word in id_column.map(field).into_iter().chain(every_word.into_iter().flatten()) {
            let not_an_id = |_| BadTrace::NotAnId { line: line.number, text: excerpt(word) };
            let is_new = processes.entry(pid).or_default().insert(word.parse().map_err(not_an_id)?);
            threads += usize::from(is_new);
            if threads > max_threads {
                return Err(BadTrace::TooManyThreads);
            }
        }
    }
    let process = |(pid, ids): (_, BTreeSet<_>)| Process {
        pid,
        name: "id list".to_owned(),
        alive_at_end: ids.len(),
        threads: (0..).zip(ids).map(|(recycled, kernel)| Thread { kernel, recycled }).collect(),
    };
    if threads == 0 {
        Err(BadTrace::Empty)
    } else {
        Ok(processes.into_iter().map(process).collect())
    }
}

fn column(heading: &str, names: &[&str]) -> Option<usize> {
    heading.split_whitespace().position(|word| names.contains(&word))
}

/// The ids on a line. `ls -m` adds commas, `ls -F` slashes, and `ls -a` the two dot entries.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split_whitespace().map(|word| word.trim_end_matches([',', '/']));
    words.filter(|word| !matches!(*word, "." | ".."))
}

/// Whether the lines are rows whose columns mean different things, as `ps -o pid=,tid=,psr=` gives.
/// A process id repeats down its column or beside the first thread's, and processor numbers are far
/// smaller than ids. `ls` repeats nothing, and its columns are in order as text.
fn is_a_table<'a>(lines: impl Iterator<Item = Line<'a>>) -> bool {
    let rows = lines.take(SAMPLED_LINES).map(|line| words(line.text).take(SAMPLED_LINES));
    let rows = rows.map(Vec::from_iter).collect_vec();
    let Ok(width @ 2..) = rows.iter().map(Vec::len).all_equal_value() else { return false };
    let columns = (0..width).map(|at| rows.iter().map(|row| row[at]).collect_vec()).collect_vec();
    let digits = |column: &[&str]| column.iter().map(|word| word.len()).minmax().into_option();
    let (shortest, longest): (Vec<_>, Vec<_>) = columns.iter().filter_map(|c| digits(c)).unzip();
    let differ_in_size = longest.iter().min().map(|digits| digits + 1) < shortest.into_iter().max();
    rows[0][0] == rows[0][1]
        || columns.iter().any(|column| !column.iter().all_unique())
        || differ_in_size && rows.len() > 1 && !columns.concat().is_sorted()
}
