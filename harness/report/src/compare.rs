//! Cells that were measured side by side, and the ratios between them.

use crate::terms::position;
use crate::units::show_interval;
use crate::words;
use itertools::Itertools;
use std::cmp::Ordering;
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Cell, Key, Metric, Origin, Status, Unit};

/// The floor that pays a plug-in's indirect call.
const PLUGIN_FLOOR: &str = "floor-plugin";

/// The cells of one run that differ only in their strategy.
pub struct Group<'a> {
    pub key: Key,
    pub cells: Vec<&'a Cell>,
}

impl<'a> Group<'a> {
    pub fn all(cells: impl Iterator<Item = &'a Cell>) -> Vec<Self> {
        let groups = cells.into_group_map_by(|cell| cell.key.group()).into_iter();
        let groups = groups.map(|(key, cells)| Self { key, cells });
        groups.sorted_by_cached_key(|group| reading_order(&group.key)).collect()
    }

    pub fn cell(&self, strategy: &str) -> Option<&'a Cell> {
        self.cells.iter().copied().find(|cell| cell.key.strategy == strategy)
    }

    /// The cell with the least of `metric` among those that ran and that `wanted` accepts.
    pub fn best(&self, metric: &str, wanted: impl Fn(&Cell) -> bool) -> Option<&'a Cell> {
        let cells = self.cells.iter().copied().filter(|cell| wanted(cell));
        let figures = cells.filter_map(|cell| Some((cell, figure(cell, metric)?.value)));
        figures.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(cell, _)| cell)
    }

    /// The floor that is reached through the same kind of call as `cell`.
    pub fn floor_for(&self, cell: &Cell) -> Option<&'a Cell> {
        let indirect = cell.origin == Origin::Plugin;
        let floors = self.cells.iter().copied().filter(|cell| cell.origin == Origin::Floor);
        floors.max_by_key(|floor| (floor.key.strategy == PLUGIN_FLOOR) == indirect)
    }

    /// On a real GPU the driver and the device take nearly all the time, so a ranking of the tables
    /// would be one of noise.
    pub fn ranks_tables(&self) -> bool {
        self.key.device.is_none() || self.key.is_modelled()
    }

    pub fn is_oversubscribed(&self) -> bool {
        self.cells.iter().any(|cell| cell.oversubscribed)
    }
}

/// Sorts keys by workload and pattern as the manual does, and then by their other axes.
pub fn reading_order(key: &Key) -> impl Ord + use<> {
    let pattern = position(key.pattern.as_deref().unwrap_or_default());
    (position(&key.workload), words::workload(key), pattern, key.group())
}

/// Whether the cell's subject is a table that someone could choose.
pub fn is_contender(cell: &Cell) -> bool {
    !matches!(cell.origin, Origin::Floor | Origin::Specimen)
}

/// A figure that can enter a ratio: positive, and from a cell whose answer was right.
pub fn figure<'a>(cell: &'a Cell, metric: &str) -> Option<&'a Metric> {
    cell.metrics.get(metric).filter(|figure| cell.status == Status::Ok && figure.value > 0.0)
}

/// The groups that had a core for each thread, or all of them if none had.
pub fn undisturbed<'g, 'a>(groups: impl IntoIterator<Item = &'g Group<'a>>) -> Vec<&'g Group<'a>> {
    let (crowded, calm): (Vec<_>, Vec<_>) = groups.into_iter().partition(|g| g.is_oversubscribed());
    if calm.is_empty() { crowded } else { calm }
}

/// The geometric mean over `pairs` of the first cell's figure over the second's. The mean is taken
/// round by round, so the samples stay paired and the result has an interval.
pub fn ratio<'a>(
    pairs: impl IntoIterator<Item = (&'a Cell, &'a Cell)>,
    metric: &str,
) -> Option<Metric> {
    let ratios =
        pairs.into_iter().filter_map(|(a, b)| figure(a, metric)?.ratio_to(figure(b, metric)?));
    let mut ratios = ratios.collect_vec();
    if ratios.len() == 1 {
        return ratios.pop();
    }
    let rounds = ratios.iter().map(|ratio| ratio.samples.len()).min()?;
    let mean_of_round = |round| geometric_mean(ratios.iter().map(|r| r.samples[round]));
    Metric::sampled((0..rounds).filter_map(mean_of_round).collect())
        .or_else(|| geometric_mean(ratios.iter().map(|r| r.value)).map(Metric::exact))
}

/// On which side of `bound` a ratio lies. It is a tie where the interval holds the bound, or where
/// there are samples but too few for an interval.
pub fn side_of(ratio: &Metric, bound: f64) -> Ordering {
    match ratio.low.zip(ratio.high) {
        Some((low, high)) if (low..=high).contains(&bound) => Ordering::Equal,
        None if !ratio.samples.is_empty() => Ordering::Equal,
        _ => ratio.value.total_cmp(&bound),
    }
}

/// A lead in speed, as in `2.00× (1.90× to 2.10×) as fast as other`.
pub fn as_fast_as(other: &str, lead: &Metric) -> String {
    let shown = show_interval(Unit::Ratio, lead);
    match lead.low.is_some() && side_of(lead, 1.0).is_eq() {
        true => format!("as fast as {other} within the noise, at {shown}"),
        false => format!("{shown} as fast as {other}"),
    }
}
