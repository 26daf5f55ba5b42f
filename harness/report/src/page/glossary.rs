//! The words that the page uses, for a reader who has not seen tidbench before.

use crate::Report;
use crate::render::html::Html;
use crate::terms::{PATTERNS, WORKLOADS};
use maud::{Markup, html};
use std::collections::HashSet;

const GENERAL: [(&str, &str); 10] = [
    ("own slot", "The calling thread's value, which it reaches without naming an id."),
    (
        "access by id",
        "Reaching any thread's value by that thread's id. Some tables do not offer it.",
    ),
    (
        "bundled, peer, plug-in",
        "A table that comes with tidbench, a published Rust crate, and a table that was loaded from outside.",
    ),
    (
        "floor",
        "The same loop with no table, which nothing can beat. floor-plugin also pays for a plug-in's call.",
    ),
    (
        "point, cell",
        "A point is one workload at one setting. A cell is one table at one point. Times are compared only at the same point of the same run.",
    ),
    ("refused", "The table cleanly declined an id that is past its limit. That is not a fault."),
    ("unsupported", "The workload or hazard does not apply to the table."),
    (
        "not judged",
        "The machine or tidbench kept the cell from getting an answer. That is never a pass.",
    ),
    (
        "hazard",
        "A test that provokes one kind of fault, such as a race with growth, or that probes one property, such as safety in a signal handler.",
    ),
    (
        "specimen",
        "A table that is built to fail, to show that the hazards find its fault. It is not for use.",
    ),
];

pub fn glossary(html: &Html, report: &Report) -> Markup {
    let keys = report.current().flat_map(|run| run.measurements()).map(|cell| &cell.key);
    let used: HashSet<_> = keys
        .flat_map(|key| [key.workload.as_str(), key.pattern.as_deref().unwrap_or_default()])
        .collect();
    let workloads = WORKLOADS.map(|(name, _, meaning)| (name, meaning));
    html! {
        (definitions(GENERAL.iter()))
        @for (title, terms) in [("Workloads", &workloads[..]), ("Id patterns", &PATTERNS[..])] {
            @if terms.iter().any(|(name, _)| used.contains(name)) {
                (html.heading(title))
                (definitions(terms.iter().filter(|(name, _)| used.contains(name))))
            }
        }
    }
}

fn definitions<'a>(terms: impl Iterator<Item = &'a (&'a str, &'a str)>) -> Markup {
    html! { dl { @for (name, meaning) in terms { dt { (name) } dd { (meaning) } } } }
}
