//! Each metric from commit to commit, a figure for each kind of machine.

use super::draw::{Axis, Lines, Point, Reading, Series};
use super::{Figure, Palette, slice};
use crate::run::Run;
use crate::section::cells::metric_names;
use crate::units::unit_of;
use crate::{history, words};
use itertools::Itertools;
use std::collections::HashMap;
use tidbench_results::Unit;
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Cell, Key, Status};

const CAPTION: &str = "Each point is a mean over the cells that the strategy completed most often: \
    geometric, or arithmetic for counts. Timings of different runs were not interleaved, so they \
    carry the machine's drift; only the gate judges a change.";

/// A commit's cells that ran, by key. A later run of a cell replaces an earlier one.
type Commit<'a> = HashMap<&'a Key, &'a Cell>;

pub fn figures(runs: &[Run], palette: &Palette) -> Vec<Figure> {
    let mut figures = Vec::new();
    for timeline in history::timelines(runs) {
        let labels = timeline.iter().map(|runs| runs[0].commit()).collect_vec();
        let commits = timeline.iter().map(|runs| {
            let cells = runs.iter().flat_map(|run| run.measurements());
            Commit::from_iter(
                cells.filter(|cell| cell.status == Status::Ok).map(|cell| (&cell.key, cell)),
            )
        });
        let commits = commits.collect_vec();
        let cells = commits.iter().flat_map(Commit::values).copied().unique_by(|cell| &cell.key);
        let workloads = slice::split(cells.sorted_by_key(|cell| &cell.key), words::workload);
        let source = timeline[0][0].hardware();
        for metric in metric_names(commits.iter().flat_map(Commit::values).copied()) {
            let charts = workloads.iter().filter_map(|(workload, cells)| {
                chart(workload, cells, metric, &commits, &labels, palette)
            });
            let (name, title) =
                (format!("history {metric}"), format!("History of {metric} on {source}"));
            let figure = slice::lines(&name, &title, CAPTION, &charts.collect_vec(), palette);
            figures.extend(figure.map(|figure| Figure { source: source.clone(), ..figure }));
        }
    }
    figures
}

fn chart(
    workload: &str,
    cells: &[&Cell],
    metric: &str,
    commits: &[Commit],
    labels: &[String],
    palette: &Palette,
) -> Option<Lines> {
    let cells = cells.iter().copied().into_group_map_by(|cell| cell.key.strategy.as_str());
    let series = palette.ranked(cells.keys().copied()).into_iter();
    let series = series
        .map(|(strategy, look)| Series { look, points: points(&cells[strategy], metric, commits) });
    let series = series.filter(|series| series.points.len() > 1).collect_vec();
    let values = series.iter().flat_map(Series::values);
    let y = match unit_of(metric) {
        Unit::Count => Axis::linear(metric, Unit::Count, values),
        unit => Axis::logarithmic(metric, unit, values),
    };
    let x = Axis::steps("commit, oldest first", labels.iter().cloned());
    (!series.is_empty()).then(|| Lines {
        title: workload.into(),
        subtitle: String::new(),
        x,
        y,
        series,
    })
}

/// Every point of a line is a mean over the same cells, so that a change of suite is not drawn as a
/// change of speed. A commit that lacks one of them has no point.
fn points(cells: &[&Cell], metric: &str, commits: &[Commit]) -> Vec<Point> {
    let is_count = unit_of(metric) == Unit::Count;
    let value = |commit: &Commit, key: &Key| {
        commit.get(key)?.value(metric).filter(|&v| is_count || v > 0.0)
    };
    let steady = cells.iter().max_set_by_key(|cell| {
        (commits.iter().filter_map(|commit| value(commit, &cell.key)).count(), !cell.oversubscribed)
    });
    let is_oversubscribed =
        unit_of(metric).is_timed() && steady.iter().any(|cell| cell.oversubscribed);
    let points = (0..).zip(commits).filter_map(|(x, commit)| {
        let values: Vec<f64> =
            steady.iter().map(|cell| value(commit, &cell.key)).collect::<Option<_>>()?;
        let y = if is_count {
            values.iter().sum::<f64>() / values.len() as f64
        } else {
            geometric_mean(values)?
        };
        Some(Point {
            x: f64::from(x),
            outcome: Reading::Measured { y, interval: None },
            is_oversubscribed,
        })
    });
    points.collect()
}
