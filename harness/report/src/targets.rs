//! Speed and memory targets, read from a file and judged on a run's cells.

use crate::compare::{self, Group, side_of, undisturbed};
use crate::document::{Block, Row, Table};
use crate::run::Run;
use crate::units::{show_interval, unit_of};
use crate::words;
use itertools::Itertools;
use serde::Deserialize;
use tidbench_results::Unit;
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Cell, Key, Metric, Status};

const HEADER: [&str; 8] =
    ["work", "target", "worst cell", "mean", "ours", "against", "worst at", "result"];

/// The contents of a targets file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Targets {
    /// Tables that count only where a target names them, and not by their origin.
    #[serde(default)]
    leave_out: Vec<String>,
    target: Vec<Goal>,
}

impl std::str::FromStr for Targets {
    type Err = toml::de::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        toml::from_str(text)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Goal {
    work: String,
    target: String,
    /// Patterns for the names of the groups that it applies to, and for those to leave out.
    cells: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    /// Tables by name or by origin. In each group, the best of each list is compared.
    ours: Vec<String>,
    against: Vec<String>,
    metric: String,
    bound: Bound,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Bound {
    /// The least that their figure over ours may be.
    Lead(f64),
    /// The most that our figure over theirs may be.
    Share(f64),
    /// The most that our figure less theirs may be.
    Extra(f64),
    /// The most that our figure over theirs may be, once the floor's is taken from both.
    ShareAboveFloor(f64),
}

impl Goal {
    fn applies(&self, key: &Key) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| key.matches(pattern));
        any(&self.cells) && !any(&self.except)
    }
}

impl Targets {
    fn is_among(&self, cell: &Cell, tables: &[String]) -> bool {
        let name = &cell.key.strategy;
        tables.contains(name)
            || tables.contains(&cell.origin.to_string()) && !self.leave_out.contains(name)
    }
}

/// One group's figure for a goal.
struct Point<'a> {
    ours: &'a Cell,
    rival: &'a Cell,
    /// `None` where ours refused or failed, which misses any goal.
    figure: Option<Metric>,
}

pub fn table(targets: &Targets, run: Option<&Run>) -> Vec<Block> {
    let groups = run.map(Run::groups).unwrap_or_default();
    let rows = targets.target.iter().map(|goal| row(goal, &points(targets, goal, &groups)));
    let key = "Where a target allows several tables, the best counts, cell by cell. Intervals are \
        paired, at 95%, and the mean is geometric. A row is met when every cell is. Times with more \
        threads than cores count only in a row that has no others.";
    Table::block(HEADER, rows).into_iter().chain([Block::Text(key.into())]).collect()
}

fn points<'a>(targets: &Targets, goal: &Goal, groups: &[Group<'a>]) -> Vec<Point<'a>> {
    let groups = groups.iter().filter(|group| goal.applies(&group.key));
    let (metric, is_ours) = (&goal.metric, |cell: &Cell| targets.is_among(cell, &goal.ours));
    let groups = if unit_of(metric).is_timed() { undisturbed(groups) } else { groups.collect() };
    let points = groups.into_iter().filter_map(|group| {
        let rival = group.best(metric, |cell| targets.is_among(cell, &goal.against))?;
        let Some(ours) = group.best(metric, is_ours) else {
            let gave_up = |cell: &&Cell| cell.status == Status::Refused || cell.is_fault();
            let ours = group.cells.iter().copied().filter(gave_up).find(|cell| is_ours(cell))?;
            return Some(Point { ours, rival, figure: None });
        };
        let figure = match goal.bound {
            Bound::Lead(_) => compare::ratio([(rival, ours)], metric)?,
            Bound::Share(_) => compare::ratio([(ours, rival)], metric)?,
            Bound::Extra(_) => Metric::exact(ours.value(metric)? - rival.value(metric)?),
            Bound::ShareAboveFloor(_) => {
                let above =
                    |cell: &Cell| Some(cell.value(metric)? - group.floor_for(cell)?.value(metric)?);
                // A rival that is at the floor leaves nothing to compare with.
                Metric::exact(above(ours)?.max(0.0) / above(rival).filter(|&gap| gap > 0.0)?)
            }
        };
        Some(Point { ours, rival, figure: Some(figure) })
    });
    points.collect()
}

fn row(goal: &Goal, points: &[Point]) -> Row {
    let (bound, sign) = match goal.bound {
        Bound::Lead(bound) => (bound, -1.0),
        Bound::Share(bound) | Bound::Extra(bound) | Bound::ShareAboveFloor(bound) => (bound, 1.0),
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
    let (unit, mean) = match goal.bound {
        Bound::Extra(_) => (unit_of(&goal.metric), None),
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
        worst.figure.as_ref().map_or(worst.ours.status.to_string(), |f| show_interval(unit, f)),
        mean.map(|mean| unit.show(mean)).unwrap_or_default(),
        worst.ours.key.strategy.clone(),
        worst.rival.key.strategy.clone(),
        format!("{}, {}", words::workload(place), words::setting(place)),
        format!("{result}{}", if noise { ", within noise" } else { "" }),
    ]);
    Row::new(fields)
}
