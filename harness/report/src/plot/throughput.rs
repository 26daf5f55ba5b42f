//! Throughput against threads.

use super::slice::{self, Curve};
use super::{Figure, Palette};
use crate::run::Run;
use crate::words;
use itertools::Itertools;
use tidbench_results::metric::OPS_PER_S;
use tidbench_results::{Cell, Key};

const CURVE: Curve = Curve {
    x_title: "threads",
    x: |key| key.threads,
    y_title: "operations per second",
    metric: OPS_PER_S,
};
const CAPTION: &str = "Operations per second over all threads, on logarithmic axes; higher is \
    better. Whiskers are 95% intervals. Where threads outnumber ids, each thread has an id.";

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let figures = slice::by_workload(run, OPS_PER_S).into_iter().filter_map(|(workload, cells)| {
        // The hangs that a ring policy exists to show have their own maps.
        let cells = cells.into_iter().filter(|cell| !cell.expected);
        let charts = slice::split(cells, words::pattern).into_iter().map(|(pattern, cells)| {
            let (setting, cells) = along_threads(&cells);
            CURVE.chart(pattern, slice::subtitle(&setting), &cells, palette)
        });
        let (name, title) = (format!("throughput {workload}"), format!("Throughput of {workload}"));
        slice::lines(&name, &title, CAPTION, &charts.collect_vec(), palette)
    });
    figures.collect()
}

/// The harness raises ids to threads, so a line goes on through cells with an id for each thread.
fn along_threads<'a>(cells: &[&'a Cell]) -> (Key, Vec<&'a Cell>) {
    let (setting, _) = slice::fullest(cells, |key| Key { threads: None, ..key.group() });
    let on_line = cells.iter().copied().filter(|cell| {
        let threads = cell.key.threads;
        cell.key.group() == Key { threads, ids: setting.ids.max(threads), ..setting.clone() }
            || cell.key.group() == Key { threads, ..setting.clone() }
    });
    let cells = on_line.collect();
    (setting, cells)
}
