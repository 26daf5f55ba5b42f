//! Files for other programs. A new one is a file here and a line in [`ALL`].

mod action;
mod bencher;
mod csv;
mod junit;
mod markdown;

use crate::Report;
use crate::words;
use itertools::Itertools;
use std::collections::HashMap;
use tidbench_results::text::printable;
use tidbench_results::{Cell, CellKind, Metric, Status};

type Export = fn(&Report) -> String;

pub const ALL: [(&str, Export); 6] = [
    ("summary.md", markdown::export),
    ("results.csv", csv::export),
    ("junit.xml", junit::export),
    ("bencher.json", bencher::export),
    ("benchmark-smaller.json", action::smaller_is_better),
    ("benchmark-bigger.json", action::bigger_is_better),
];

/// The cells of each current run, under names that are unique in the whole report.
fn named_cells(report: &Report) -> Vec<Vec<(String, &Cell)>> {
    let mut uses = HashMap::<String, usize>::new();
    let mut unique =
        |name: String| match *uses.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1) {
            1 => name,
            nth => format!("{name} #{nth}"),
        };
    let runs = report.current().map(|run| {
        run.cells().map(|cell| (unique(printable(&words::name(cell))), cell)).collect_vec()
    });
    runs.collect()
}

/// The figures that a tracking service should follow: those of cells whose answer was right.
fn tracked(cell: &Cell) -> impl Iterator<Item = (&String, &Metric)> {
    cell.metrics.iter().filter(|_| {
        cell.status == Status::Ok && matches!(cell.kind(), CellKind::Timing | CellKind::Probe)
    })
}
