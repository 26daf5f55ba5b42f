//! Version 0 of the Bencher Metric Format, in which a benchmark's name leads straight to its measures.
//! Bencher's `json_v0` adapter reads it in any project. Its `json` adapter expects the project's own
//! version, and new projects have version 1.

use super::{named_cells, tracked};
use crate::Report;
use crate::units::rounded;
use serde_json::{Map, Value};

pub fn export(report: &Report) -> String {
    let benchmarks = named_cells(report).into_iter().flatten().filter_map(|(name, cell)| {
        let measures = tracked(cell).map(|(metric, figure)| {
            let parts = [
                ("value", Some(figure.value)),
                ("lower_value", figure.low),
                ("upper_value", figure.high),
            ];
            let parts =
                parts.into_iter().filter_map(|(part, value)| Some((part, rounded(value?, figure))));
            (metric, Value::from_iter(parts))
        });
        let measures = Map::from_iter(measures.map(|(metric, parts)| (metric.clone(), parts)));
        (!measures.is_empty()).then_some((name, measures))
    });
    format!("{}\n", Value::from_iter(benchmarks))
}
