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
    format!("{}\n", Value::Array(entries))
}
