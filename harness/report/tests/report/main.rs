//! Reports as their readers get them: text, and the files in a folder.

mod browser;
mod exports;
mod joining;
mod plots;
mod samples;
mod summary;
mod targets;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use tidbench_report::Report;
use tidbench_results::Results;

fn report(files: impl Into<Vec<Results>>) -> Report {
    Report::new(files.into()).unwrap()
}

fn read(folder: &Path) -> BTreeMap<String, String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|e| (e.file_name().into_string().unwrap(), fs::read_to_string(e.path()).unwrap()))
        .collect()
}

/// The files of the report, by name.
fn written(files: impl Into<Vec<Results>>) -> BTreeMap<String, String> {
    let folder = tempfile::tempdir().unwrap();
    report(files).write(folder.path()).unwrap();
    read(folder.path())
}

/// The first line that holds `mark`, with each run of spaces as one.
#[track_caller]
fn line(text: &str, mark: &str) -> String {
    let mut lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    lines.find(|line| line.contains(mark)).unwrap_or_else(|| panic!("no {mark:?} in:\n{text}"))
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    let flowed = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(flowed.contains(wanted), "no {wanted:?} in:\n{text}");
}
