//! The speed and memory goals of the bundled strategies, judged from a run's cells.

mod goals;

use crate::compare::{self, Group, geometric_mean, side_of, undisturbed};
use crate::document::{Block, Row, Table};
use crate::run::Run;
use crate::units::Unit;
use crate::words;
use goals::{Bound, GOALS, Goal, Measure};
use itertools::Itertools;
use tidbench_results::metric::INSTRUCTIONS;
use tidbench_results::{Cell, Metric, Status};

const HEADER: [&str; 8] =
    ["work", "target", "worst cell", "mean", "ours", "against", "worst at", "result"];

/// One group's figure for a goal.
struct Point<'a> {
    ours: &'a Cell,
    rival: &'a Cell,
    /// `None` where ours refused or failed, which misses any goal.
    figure: Option<Metric>,
}

/// The table, and whether any row of it was measured.
pub fn table(run: Option<&Run>) -> (Vec<Block>, bool) {
    let groups = run.map(Run::groups).unwrap_or_default();
    let points = GOALS.iter().map(|goal| points(goal, &groups)).collect_vec();
    let rows = GOALS.iter().zip(&points).map(|(goal, points)| row(goal, points));
    let key = "Ours is the best bundled strategy without a fixed limit, cell by cell. Intervals are \
        paired, at 95%, and the mean is geometric. A row is met when every cell is. Times with more \
        threads than cores count only in a row that has no others.";
    let blocks = Table::block(HEADER, rows).into_iter().chain([Block::Text(key.into())]);
    (blocks.collect(), points.iter().any(|points| !points.is_empty()))
}

fn points<'a>(goal: &Goal, groups: &[Group<'a>]) -> Vec<Point<'a>> {
    let groups = groups.iter().filter(|group| (goal.applies)(&group.key));
    let metric = goal.measure.metric();
    let groups = if Unit::of(metric).is_timed() { undisturbed(groups) } else { groups.collect() };
    let points = groups.into_iter().filter_map(|group| {
        let rival = group.best(metric, goal.rival)?;
        let Some(ours) = group.best(metric, goal.ours) else {
            let gave_up = |cell: &&Cell| cell.status == Status::Refused || cell.is_fault();
            let ours =
                group.cells.iter().copied().filter(gave_up).find(|cell| (goal.ours)(cell))?;
            return Some(Point { ours, rival, figure: None });
        };
        let figure = match goal.measure {
            Measure::Lead(_) => compare::ratio([(rival, ours)], metric)?,
            Measure::Share(_) => compare::ratio([(ours, rival)], metric)?,
            Measure::ExtraInstructions => {
                Metric::exact(ours.value(INSTRUCTIONS)? - rival.value(INSTRUCTIONS)?)
            }
        };
        Some(Point { ours, rival, figure: Some(figure) })
    });
    points.collect()
}

fn row(goal: &Goal, points: &[Point]) -> Row {
    let (bound, sign) = match goal.bound {
        Bound::AtLeast(bound) => (bound, -1.0),
        Bound::AtMost(bound) => (bound, 1.0),
    };
    let excess =
        |point: &Point| point.figure.as_ref().map_or(f64::INFINITY, |f| sign * (f.value - bound));
    let mut fields = vec![goal.work.to_owned(), goal.target.to_owned()];
    let Some(worst) = points.iter().max_by(|a, b| excess(a).total_cmp(&excess(b))) else {
        fields.resize(HEADER.len() - 1, String::new());
        fields.push("not measured".into());
        return Row::new(fields);
    };
    let values = points.iter().filter_map(|point| Some(point.figure.as_ref()?.value));
    let (unit, mean) = match goal.measure {
        Measure::ExtraInstructions => (Unit::Count, None),
        _ => (Unit::Ratio, geometric_mean(values).filter(|_| points.len() > 1)),
    };
    let missed = points.iter().filter(|point| excess(point) > 0.0).collect_vec();
    let is_close = |point: &Point| {
        point.figure.iter().any(|f| !f.samples.is_empty() && side_of(f, bound).is_eq())
    };
    let noise = match missed.is_empty() {
        true => points.iter().any(is_close),
        false => missed.iter().all(|point| is_close(point)),
    };
    let result = match (missed.len(), points.len()) {
        (0, 1) => "met".into(),
        (_, 1) => "missed".into(),
        (0, total) => format!("met in all {total}"),
        (missed, total) => format!("missed in {missed} of {total}"),
    };
    let place = &worst.ours.key;
    fields.extend([
        worst.figure.as_ref().map_or(worst.ours.status.to_string(), |f| unit.show_interval(f)),
        mean.map(|mean| unit.show(mean)).unwrap_or_default(),
        worst.ours.key.strategy.clone(),
        worst.rival.key.strategy.clone(),
        format!("{}, {}", words::workload(place), words::setting(place)),
        format!("{result}{}", if noise { ", within noise" } else { "" }),
    ]);
    Row::new(fields)
}
