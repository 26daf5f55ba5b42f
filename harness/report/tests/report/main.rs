//! Reports as their readers get them: text, and the files in a folder.

mod browser;
mod choice;
mod exports;
mod joining;
mod plots;
mod rings;
mod samples;
mod summary;
mod targets;

use std::collections::BTreeMap;
use tidbench_report::Report;
use tidbench_results::Results;

fn report(files: impl Into<Vec<Results>>) -> Report {
    Report::new(files.into()).unwrap()
}

fn our_targets() -> tidbench_report::Targets {
    include_str!("../../../cli/targets.toml").parse().unwrap()
}

/// The files of the report, by name.
fn written(files: impl Into<Vec<Results>>) -> BTreeMap<String, String> {
    report(files).files().into_iter().collect()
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
