//! Choosing which cells of a ragged suite a plot shows, and turning them into lines.

use super::Palette;
use super::draw::{Axis, Figure, Lines, Panel, Point, Reading, Series};
use crate::compare::{figure, reading_order};
use crate::run::Run;
use crate::units::unit_of;
use crate::words;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tidbench_results::{Cell, Key, Status};

/// In the label of a row.
pub const LONGEST_NAME: usize = 20;

/// The measuring cells that have `metric` or gave up before it, a list for each workload.
pub fn by_workload<'a>(run: &'a Run, metric: &str) -> Vec<(String, Vec<&'a Cell>)> {
    let cells = run.measurements().filter(|cell| outcome(cell, metric).is_some());
    let mut workloads = split(cells, words::workload);
    workloads.retain(|(_, cells)| cells.iter().any(|cell| figure(cell, metric).is_some()));
    workloads
}

/// `cells` under the names that `name` gives their keys, in reading order.
pub fn split<'a>(
    cells: impl IntoIterator<Item = &'a Cell>,
    name: impl Fn(&Key) -> String,
) -> Vec<(String, Vec<&'a Cell>)> {
    let parts = cells.into_iter().into_group_map_by(|cell| name(&cell.key)).into_iter();
    parts
        .sorted_by_cached_key(|(name, cells)| (reading_order(&cells[0].key), name.clone()))
        .collect()
}

/// The setting of the other axes at which the most cells were measured along the plotted ones, and
/// its cells. `others` gives a key without the plotted axes.
pub fn fullest<'a>(cells: &[&'a Cell], others: impl Fn(&Key) -> Key) -> (Key, Vec<&'a Cell>) {
    let mut settings = BTreeMap::<_, Vec<_>>::new();
    for &cell in cells {
        settings.entry(others(&cell.key)).or_default().push(cell);
    }
    let fullness = |(_, cells): &(Key, Vec<&Cell>)| {
        let points = cells.iter().map(|cell| cell.key.group()).unique().count();
        let count = |wanted: fn(Status) -> bool| cells.iter().filter(|c| wanted(c.status)).count();
        // Among equals, a setting that shows a failure must not lose to one that hides it.
        Reverse((points, count(|status| status != Status::Refused), count(Status::is_failure)))
    };
    settings.into_iter().min_by_key(fullness).unwrap_or_default()
}

/// The axes of `setting`, less those that a panel's title already gives.
pub fn subtitle(setting: &Key) -> String {
    words::setting(&Key { pattern: None, scheme: None, device: None, ..setting.clone() })
}

fn outcome(cell: &Cell, metric: &str) -> Option<Reading> {
    match cell.status {
        Status::Unsupported | Status::Unjudged => None,
        Status::Ok => figure(cell, metric)
            .map(|m| Reading::Measured { y: m.value, interval: m.low.zip(m.high) }),
        status => Some(Reading::GaveUp(status)),
    }
}

/// One metric against one axis.
pub struct Curve {
    pub x_title: &'static str,
    pub x: fn(&Key) -> Option<u32>,
    pub y_title: &'static str,
    pub metric: &'static str,
}

impl Curve {
    pub fn chart(
        &self,
        title: String,
        subtitle: String,
        cells: &[&Cell],
        palette: &Palette,
    ) -> Lines {
        let is_timed = unit_of(self.metric).is_timed();
        let strategies = palette.ranked(cells.iter().map(|cell| cell.key.strategy.as_str()));
        let series = strategies.into_iter().map(|(strategy, look)| {
            let points =
                cells.iter().filter(|cell| cell.key.strategy == strategy).filter_map(|cell| {
                    let (x, outcome) = ((self.x)(&cell.key)?.into(), outcome(cell, self.metric)?);
                    Some(Point { x, outcome, is_oversubscribed: is_timed && cell.oversubscribed })
                });
            let points = points.sorted_by(|a, b| a.x.total_cmp(&b.x)).collect();
            Series { name: words::clip(strategy, LONGEST_NAME), look, points }
        });
        let series = series.collect_vec();
        let x = Axis::settings(
            self.x_title,
            series.iter().flat_map(|s| &s.points).map(|point| point.x),
        );
        let y = Axis::logarithmic(
            self.y_title,
            unit_of(self.metric),
            series.iter().flat_map(Series::values),
        );
        Lines { title, subtitle, x, y, series }
    }
}

/// `charts` as a figure, with a legend of the strategies in them.
pub fn lines(
    name: &str,
    title: &str,
    caption: &str,
    charts: &[Lines],
    palette: &Palette,
) -> Option<Figure> {
    let drawn =
        charts.iter().flat_map(|chart| &chart.series).map(|series| series.look.rank).counts();
    let strategies = palette.all().into_iter().filter(|(_, look)| drawn.contains_key(&look.rank));
    let legend = strategies.map(Panel::strategy_key).chain(Lines::keys(charts)).collect();
    Figure::new(name, title, caption, legend, charts.iter().map(Lines::panel).collect())
}
