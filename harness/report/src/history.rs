//! Runs of several commits: which to present, and how each table's figures went from commit to commit.

use crate::compare::{self, reading_order};
use crate::run::Run;
use crate::units::{percent, unit_of};
use crate::words;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::HashMap;
use tidbench_results::metric::NS_PER_OP;
use tidbench_results::trend::{self, Trend};
use tidbench_results::{Cell, Key, Origin, Status, Unit};

/// The chance that a report marks anything in a history in which nothing changed.
const FALSE_ALARMS: f64 = 0.02;

/// Indices of the runs to present, in order. `runs` are oldest first. A run is history once later
/// commits have measured most of its cells again, with the same command on the same hardware.
pub fn current(runs: &[Run]) -> Vec<usize> {
    let mut newest = HashMap::new();
    let mut current = Vec::new();
    for (index, run) in runs.iter().enumerate().rev() {
        let commit = &run.results.build.commit;
        let seen: &mut HashMap<_, _> = newest.entry((run.hardware(), run.kind)).or_default();
        let replaced =
            run.cells().filter(|cell| *seen.entry(&cell.key).or_insert(commit) != commit);
        if replaced.count() * 2 <= run.results.cells.len() {
            current.push(index);
        }
    }
    current.sort_by_key(|&index| (runs[index].kind, Reverse(runs[index].results.cells.len())));
    current
}

/// A cell that ran, and its time over that of the floor in its own run.
struct Measured<'a> {
    cell: &'a Cell,
    over_floor: Option<f64>,
}

/// The commits that one kind of machine measured, oldest first.
pub struct Timeline<'a> {
    pub hardware: String,
    pub labels: Vec<String>,
    /// A later run of a cell at one commit replaces an earlier one.
    commits: Vec<HashMap<&'a Key, Measured<'a>>>,
}

/// One strategy's figure in one workload, from commit to commit.
pub struct Course<'a> {
    pub strategy: &'a str,
    pub workload: String,
    /// The figures are times over the floor, in which the machine's drift cancels.
    pub is_over_floor: bool,
    pub is_oversubscribed: bool,
    /// Each with the index of its commit.
    pub points: Vec<(usize, f64)>,
    /// Only times over the floor are searched for one. A step's index is that of its commit.
    pub trend: Trend,
}

/// A timeline for each kind of machine that measured several commits.
pub fn timelines(runs: &[Run]) -> Vec<Timeline<'_>> {
    let measuring = runs.iter().filter(|run| run.measurements().next().is_some());
    let machines = measuring.into_group_map_by(|run| run.hardware()).into_iter();
    let timelines = machines.sorted_by(|a, b| a.0.cmp(&b.0)).map(|(hardware, runs)| {
        let mut by_commit = runs.iter().copied().into_group_map_by(|run| &run.results.build.commit);
        let commits = runs.iter().filter_map(|run| by_commit.remove(&run.results.build.commit));
        (hardware, commits.collect_vec())
    });
    let timelines =
        timelines.filter(|(_, commits)| commits.len() > 1).map(|(hardware, commits)| Timeline {
            hardware,
            labels: commits.iter().map(|runs| runs[0].commit()).collect(),
            commits: commits
                .iter()
                .map(|runs| runs.iter().flat_map(|run| measured(run)).collect())
                .collect(),
        });
    timelines.collect()
}

fn measured(run: &Run) -> Vec<(&Key, Measured<'_>)> {
    let groups = run.groups();
    let cells = groups.iter().flat_map(|group| group.cells.iter().map(move |&cell| (group, cell)));
    let cells = cells.filter(|(_, cell)| cell.status == Status::Ok).map(|(group, cell)| {
        let floor = group.floor_for(cell).filter(|_| cell.origin != Origin::Floor);
        let over_floor = compare::ratio(floor.map(|floor| (cell, floor)), NS_PER_OP);
        (&cell.key, Measured { cell, over_floor: over_floor.map(|ratio| ratio.value) })
    });
    cells.collect()
}

impl<'a> Timeline<'a> {
    pub fn cells(&self) -> impl Iterator<Item = &'a Cell> {
        self.commits.iter().flat_map(HashMap::values).map(|measured| measured.cell)
    }

    /// The courses of `metric` that have two points or more, by workload in reading order.
    pub fn courses(&self, metric: &str) -> Vec<Course<'a>> {
        let cells = self
            .cells()
            .unique_by(|cell| &cell.key)
            .sorted_by_cached_key(|cell| reading_order(&cell.key));
        let mut courses = Vec::new();
        for (_, cells) in &cells.chunk_by(|cell| words::workload(&cell.key)) {
            let strategies = cells
                .into_group_map_by(|cell| &cell.key.strategy)
                .into_iter()
                .sorted_by_key(|it| it.0)
                .collect_vec();
            let all = |is_over_floor| {
                strategies
                    .iter()
                    .filter_map(|(_, cells)| self.course(cells, metric, is_over_floor))
                    .collect_vec()
            };
            let over_floor =
                (metric == NS_PER_OP).then(|| all(true)).filter(|found| !found.is_empty());
            courses.extend(over_floor.unwrap_or_else(|| all(false)));
        }
        let searched = courses.iter().filter(|course| course.is_over_floor).count();
        for Course { points, trend, .. } in courses.iter_mut().filter(|course| course.is_over_floor)
        {
            *trend = trend::of(
                &points.iter().map(|point| point.1).collect_vec(),
                FALSE_ALARMS / searched as f64,
            );
            if let Trend::Steps(steps) = trend {
                steps.iter_mut().for_each(|(at, _)| *at = points[*at].0);
            }
        }
        courses
    }

    /// Every point is a mean over the same cells, so that a change of suite is not taken for a change of
    /// speed. A commit that lacks one of them has no point.
    fn course(&self, cells: &[&'a Cell], metric: &str, is_over_floor: bool) -> Option<Course<'a>> {
        let is_count = unit_of(metric) == Unit::Count;
        let value = |at: usize, key: &Key| {
            let measured = self.commits[at].get(key)?;
            if is_over_floor { measured.over_floor } else { measured.cell.value(metric) }
                .filter(|&v| is_count || v > 0.0)
        };
        let commits = || 0..self.commits.len();
        let steady = cells.iter().max_set_by_key(|cell| {
            let count = commits().filter_map(|at| value(at, &cell.key)).count();
            (count, !cell.oversubscribed, !cell.key.has_real_ids())
        });
        let is_complete = |at: &usize| steady.iter().all(|cell| value(*at, &cell.key).is_some());
        let complete = commits().filter(is_complete).collect_vec();
        let series_of = |key| complete.iter().filter_map(|&at| value(at, key)).collect_vec();
        let series = steady.iter().map(|cell| series_of(&cell.key)).collect_vec();
        let mean_at =
            |at: usize| series.iter().map(|values| &values[at]).sum::<f64>() / series.len() as f64;
        let means = match is_count {
            true => (0..complete.len()).map(mean_at).collect(),
            false => trend::combined(&series),
        };
        let points = complete.iter().copied().zip(means);
        Some(Course {
            strategy: &cells[0].key.strategy,
            workload: words::workload(&cells[0].key),
            is_over_floor,
            is_oversubscribed: unit_of(metric).is_timed()
                && steady.iter().any(|cell| cell.oversubscribed),
            points: Some(points.collect_vec()).filter(|points| points.len() > 1)?,
            trend: Trend::Steps(Vec::new()),
        })
    }

    /// A sentence for each step and each drift in time.
    pub fn findings(&self) -> Vec<String> {
        let sentences = self.courses(NS_PER_OP).into_iter().flat_map(|course| {
            let what =
                format!("The time of {} in {}, over the floor,", course.strategy, course.workload);
            let [first, last] =
                [0, course.points.len() - 1].map(|at| &self.labels[course.points[at].0]);
            match course.trend {
                Trend::Drift(ratio) => {
                    vec![format!(
                        "{what} drifts by {} from commit {first} to {last}, with no single step.",
                        percent(ratio)
                    )]
                }
                Trend::Steps(steps) => steps
                    .iter()
                    .map(|&(at, ratio)| {
                        format!("{what} steps by {} at commit {}.", percent(ratio), self.labels[at])
                    })
                    .collect(),
            }
        });
        sentences.collect()
    }
}
