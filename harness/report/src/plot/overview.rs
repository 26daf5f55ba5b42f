//! Every strategy against every id pattern, at a glance.

use super::draw::{Tile, TileRow, Tiles};
use super::{Figure, Palette, Panel};
use crate::compare::{figure, is_contender};
use crate::ranking::Contest;
use crate::run::Run;
use crate::terms::{Work, position};
use crate::words::distinct;
use itertools::{Itertools, iproduct};
use std::collections::{HashMap, HashSet};
use tidbench_results::Status;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::stats::geometric_mean;

/// The ratios to the best at which a tile takes the next colour.
pub const STEPS: [f64; Tile::WORST] = [1.2, 2.0, 3.0, 5.0, 10.0];

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let groups = run.groups();
    let contests = Contest::all(&groups);
    let measures = [("Time", "fastest", NS_PER_OP), ("Memory", "smallest", BYTES)];
    let panels = iproduct!(measures, Work::ALL).filter_map(|((measure, best, metric), work)| {
        let parts = contests.iter().filter(|contest| contest.is_part_of(work)).collect_vec();
        let parts = open_to_all(parts, metric);
        let workloads = distinct(parts.iter().map(|contest| contest.workload.as_str()));
        let title = format!("{measure}: {}", work.name());
        let subtitle = format!("over the {best}, in {workloads}");
        grid(&title, &subtitle, &parts, metric, palette)
    });
    let caption = "Each figure is a table's cost over that of the best table at the same point, so \
        1.0× is best. It is a geometric mean over the sizes and thread counts that were run on the \
        column's id pattern, in the workloads that all these tables offer. Circles are bundled tables, squares are published crates, \
        and triangles are plug-ins.";
    let overview = Figure::new(
        "overview",
        "Which table suits which thread ids",
        caption,
        legend(),
        panels.collect(),
    );

    let by_workload = contests.iter().chunk_by(|contest| &contest.workload);
    let panels = by_workload.into_iter().filter_map(|(workload, contests)| {
        let contests = contests.collect_vec();
        let crowded = contests.iter().any(|contest| contest.is_oversubscribed());
        let subtitle = format!(
            "time over the fastest{}",
            if crowded { ", with more threads than cores" } else { "" }
        );
        grid(workload, &subtitle, &contests, NS_PER_OP, palette)
    });
    let panels = Some(panels.collect_vec()).filter(|panels| panels.len() > 1).unwrap_or_default();
    let caption =
        "The time of the overview, workload by workload; 1.0× is the fastest at every point.";
    let workloads =
        Figure::new("workloads", "Time by workload and id pattern", caption, legend(), panels);
    overview.into_iter().chain(workloads).collect()
}

/// The contests of those workloads in which every table could get a figure, so that a table which cannot
/// clear, say, is still compared. If there is no such workload, all are kept.
fn open_to_all<'c>(contests: Vec<&'c Contest<'c, 'c>>, metric: &str) -> Vec<&'c Contest<'c, 'c>> {
    let entrants = |contest: &&'c Contest<'c, 'c>| {
        let cells = contest.groups.iter().flat_map(|group| &group.cells);
        let tried = cells.filter(|cell| match cell.status {
            Status::Ok => figure(cell, metric).is_some(),
            status => status != Status::Unsupported,
        });
        let tried = tried.filter(|cell| is_contender(cell));
        tried.map(|cell| (contest.workload.as_str(), cell.key.strategy.as_str())).collect_vec()
    };
    let entered: HashSet<_> = contests.iter().flat_map(entrants).collect();
    let is_open = |contest: &&Contest| {
        entered.iter().all(|&(_, table)| entered.contains(&(contest.workload.as_str(), table)))
    };
    let open = contests.iter().copied().filter(is_open).collect_vec();
    if open.is_empty() { contests } else { open }
}

fn legend() -> Vec<Panel> {
    let labels = STEPS.iter().map(|step| format!("to {step}×")).chain(["beyond".into()]);
    let grades = labels.enumerate().map(|(grade, label)| Tile::graded(label, grade).key());
    let partial = Tile::unknown("partial: lacks a workload").key();
    let marks =
        [("†", "on the points that it did not refuse"), ("–", "unsupported or not measured")];
    grades
        .chain([partial])
        .chain(marks.map(|(mark, meaning)| Panel::symbol_key(mark, meaning)))
        .collect()
}

/// What one strategy did on one pattern.
#[derive(Default)]
struct Record {
    /// For each point that it completed, its figure over the best.
    behind: Vec<f64>,
    /// How many workloads those points are from.
    workloads: usize,
    gravest: Option<Status>,
}

fn grid(
    title: &str,
    subtitle: &str,
    contests: &[&Contest],
    metric: &str,
    palette: &Palette,
) -> Option<Panel> {
    let mut records = HashMap::<(&str, &str), Record>::new();
    let mut workloads = HashMap::<&str, usize>::new();
    for contest in contests {
        let entries = contest.entries(metric);
        *workloads.entry(&contest.pattern).or_default() += usize::from(!entries.is_empty());
        for entry in &entries {
            let record = records.entry((entry.strategy, &contest.pattern)).or_default();
            record.behind.extend(entry.cells.iter().map(|(_, behind)| behind));
            record.workloads += 1;
        }
        let cells = contest.groups.iter().flat_map(|group| &group.cells);
        for cell in cells.filter(|cell| is_contender(cell) && cell.status.is_judged()) {
            let record = records.entry((&cell.key.strategy, &contest.pattern)).or_default();
            record.gravest = record.gravest.max(Some(cell.status).filter(|_| !cell.expected));
        }
    }
    records.values().find(|record| !record.behind.is_empty())?;

    let patterns = contests.iter().map(|contest| contest.pattern.as_str()).unique();
    let patterns = patterns.sorted_by_key(|pattern| position(pattern)).collect_vec();
    let entered = records.keys().map(|&(strategy, _)| strategy);
    let rows = palette.ranked(entered).into_iter().map(|(strategy, look)| {
        let tile = |&pattern| tile(records.get(&(strategy, pattern))?, workloads[pattern]);
        TileRow {
            label: strategy.into(),
            look: Some(look),
            tiles: patterns.iter().map(tile).collect(),
        }
    });
    let subtitle = subtitle.to_owned();
    let columns = patterns.iter().map(|pattern| pattern.to_string()).collect();
    Some(
        Tiles {
            title: title.into(),
            subtitle,
            corner: "",
            columns,
            rows: rows.collect(),
            row_height: Tiles::COMPACT_ROW,
        }
        .panel(),
    )
}

/// A mean over fewer than all the column's `workloads` could not be compared with its neighbours.
fn tile(record: &Record, workloads: usize) -> Option<Tile> {
    let refused = record.gravest == Some(Status::Refused);
    match (geometric_mean(record.behind.iter().copied()), record.gravest) {
        (_, Some(status)) if status.is_failure() => Some(Tile::failed(status.to_string())),
        (None, _) => refused.then(Tile::refused),
        _ if record.workloads < workloads => Some(Tile::unknown("partial")),
        (Some(behind), _) => {
            let decimals = usize::from(behind < STEPS[STEPS.len() - 1]);
            let figure = format!("{behind:.decimals$}");
            // Tiles that read the same take the same colour.
            let shown = figure.parse().unwrap_or(behind);
            let text = format!("{figure}×{}", if refused { "†" } else { "" });
            Some(Tile::graded(text, STEPS.partition_point(|&step| step < shown)))
        }
    }
}
