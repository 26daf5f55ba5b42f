//! Memory against ids.

use super::draw::Lines;
use super::slice::{self, Curve};
use super::{Figure, Palette};
use crate::run::Run;
use crate::words;
use itertools::Itertools;
use tidbench_results::Key;
use tidbench_results::metric::BYTES;

const CURVE: Curve =
    Curve { x_title: "ids", x: |key| key.ids, y_title: "memory held", metric: BYTES };
const CAPTION: &str =
    "Bytes held by the filled tables and their values, on logarithmic axes; lower is better.";

fn is_swept(chart: &Lines) -> bool {
    chart.x.ticks.len() > 1
}

/// A figure for each workload that was run at several sizes, or for the first if none was.
pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let workloads = slice::by_workload(run, BYTES).into_iter().map(|(workload, cells)| {
        let charts = slice::split(cells, words::pattern).into_iter().map(|(pattern, cells)| {
            let (setting, cells) = slice::fullest(&cells, |key| Key { ids: None, ..key.group() });
            CURVE.chart(pattern, slice::subtitle(&setting), &cells, palette)
        });
        (workload, charts.max_set_by_key(is_swept))
    });
    let (swept, single): (Vec<_>, Vec<_>) =
        workloads.partition(|(_, charts)| charts.iter().any(is_swept));
    let fallback = single.into_iter().take(usize::from(swept.is_empty()));
    let figures = swept.into_iter().chain(fallback).filter_map(|(workload, charts)| {
        let (name, title) = (format!("memory {workload}"), format!("Memory in {workload}"));
        slice::lines(&name, &title, CAPTION, &charts, palette)
    });
    figures.collect()
}
