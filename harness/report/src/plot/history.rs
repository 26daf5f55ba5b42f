//! Each metric from commit to commit, a figure for each kind of machine.

use super::draw::{Axis, Lines, Point, Reading, Series};
use super::{Figure, Palette, slice};
use crate::history::{self, Course, Timeline};
use crate::run::Run;
use crate::section::cells::metric_names;
use crate::units::unit_of;
use itertools::Itertools;
use tidbench_results::Unit;
use tidbench_results::trend::Trend;

const CAPTION: &str = "Each point is a mean over the cells that the strategy completed most often. \
    It is geometric, with less weight for noisy cells, or arithmetic for counts. Time is shown over the floor of its own run where there is \
    one, which cancels the machine's drift, and an upright line marks a commit at which it steps.";

pub fn figures(runs: &[Run], palette: &Palette) -> Vec<Figure> {
    let mut figures = Vec::new();
    for timeline in history::timelines(runs) {
        for metric in metric_names(timeline.cells()) {
            let courses = timeline.courses(metric);
            let workloads = courses.chunk_by(|a, b| a.workload == b.workload).collect_vec();
            let charts = workloads
                .iter()
                .map(|courses| chart(courses, metric, &timeline, palette))
                .collect_vec();
            let panels = charts.iter().zip(&workloads).map(|(chart, courses)| {
                let steps = courses.iter().flat_map(|course| match &course.trend {
                    Trend::Steps(steps) => steps
                        .iter()
                        .filter_map(|step| Some((palette.look(course.strategy)?, step.0 as f64)))
                        .collect(),
                    Trend::Drift(_) => Vec::new(),
                });
                chart.marked_panel(&steps.collect_vec())
            });
            let source = timeline.hardware.clone();
            let (name, title) =
                (format!("history {metric}"), format!("History of {metric} on {source}"));
            let figure = slice::lines(&name, &title, CAPTION, &charts, palette);
            figures.extend(figure.map(|figure| Figure {
                source,
                panels: panels.collect(),
                ..figure
            }));
        }
    }
    figures
}

fn chart(courses: &[Course], metric: &str, timeline: &Timeline, palette: &Palette) -> Lines {
    let strategies = palette.ranked(courses.iter().map(|course| course.strategy));
    let series = strategies.into_iter().map(|(strategy, look)| {
        let ours = courses.iter().filter(|course| course.strategy == strategy);
        let points = ours.flat_map(|course| {
            course.points.iter().map(|&(at, y)| Point {
                x: at as f64,
                outcome: Reading::Measured { y, interval: None },
                is_oversubscribed: course.is_oversubscribed,
            })
        });
        Series { name: strategy.into(), look, points: points.collect() }
    });
    let series = series.collect_vec();
    let values = series.iter().flat_map(Series::values);
    let y = match unit_of(metric) {
        _ if courses[0].is_over_floor => {
            Axis::logarithmic("time over the floor", Unit::Ratio, values)
        }
        Unit::Count => Axis::linear(metric, Unit::Count, values),
        unit => Axis::logarithmic(metric, unit, values),
    };
    let x = Axis::steps("commit, oldest first", timeline.labels.iter().cloned());
    let changes = courses.iter().flat_map(|course| match &course.trend {
        Trend::Steps(steps) => steps
            .iter()
            .map(|step| format!("{} steps at {}", course.strategy, timeline.labels[step.0]))
            .collect(),
        Trend::Drift(_) => vec![format!("{} drifts", course.strategy)],
    });
    Lines {
        title: courses[0].workload.clone(),
        subtitle: changes.collect_vec().join(", "),
        x,
        y,
        series,
    }
}
