//! Input for github-action-benchmark, whose two custom tools each take one direction.

use super::{named_cells, tracked};
use crate::Report;
use crate::units::{rounded, unit_of};
use serde_json::{Value, json};
use tidbench_results::Unit;
use tidbench_results::metric::declared;

pub fn smaller_is_better(report: &Report) -> String {
    export(report, false)
}

pub fn bigger_is_better(report: &Report) -> String {
    export(report, true)
}

fn export(report: &Report, bigger: bool) -> String {
    let mut entries = Vec::new();
    for (name, cell) in named_cells(report).into_iter().flatten() {
        for (metric, figure) in
            tracked(cell).filter(|(metric, _)| declared(metric).higher_is_better == bigger)
        {
            let unit = match unit_of(metric) {
                Unit::Nanoseconds => "ns",
                Unit::Bytes => "bytes",
                Unit::PerSecond => "1/s",
                Unit::Count | Unit::Ratio => "count",
            };
            let value = rounded(figure.value, figure);
            let mut entry =
                json!({"name": format!("{name} {metric}"), "unit": unit, "value": value});
            if let Some((low, high)) = figure.low.zip(figure.high) {
                entry["range"] =
                    format!("{} to {}", rounded(low, figure), rounded(high, figure)).into();
            }
            entries.push(entry);
        }
    }
    if entries.is_empty() {
        entries.push(tally(report, bigger));
    }
    format!("{}\n", Value::Array(entries))
}

/// The action fails on an empty or missing file, so one with no figures holds a count of cells.
fn tally(report: &Report, bigger: bool) -> Value {
    let cells = report.current().flat_map(|run| run.cells().map(|cell| (run.kind, cell)));
    let (bad, good): (Vec<_>, Vec<_>) =
        cells.partition(|&(kind, cell)| kind.is_failed_by(cell) || cell.is_unjudged());
    let (name, count) = match bigger {
        true => ("cells passed", good.iter().filter(|(_, cell)| cell.status.is_judged()).count()),
        false => ("cells failed or not judged", bad.len()),
    };
    json!({"name": name, "unit": "count", "value": count})
}
