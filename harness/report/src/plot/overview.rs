//! Every strategy against every id pattern, at a glance.

use super::draw::{Tile, TileRow, Tiles};
use super::{Figure, Palette, Panel};
use crate::compare::is_contender;
use crate::ranking::Contest;
use crate::run::Run;
use crate::words::{distinct, position};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use tidbench_results::Status;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::stats::geometric_mean;

/// The ratios to the best at which a tile takes the next colour.
const STEPS: [f64; Tile::WORST] = [1.2, 2.0, 3.0, 5.0, 10.0];

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let groups = run.groups();
    let contests = Contest::all(&groups);
    let (modelled, real): (Vec<_>, Vec<_>) =
        contests.iter().partition(|c| c.groups[0].key.is_modelled());
    let chosen = if real.is_empty() { modelled } else { real };
    let workloads = distinct(chosen.iter().map(|contest| contest.workload.as_str()));

    let both = [
        ("Time", "over the fastest; lower is better", NS_PER_OP),
        ("Memory", "over the smallest; lower is better", BYTES),
    ];
    let panels = both.iter().filter_map(|(title, subtitle, metric)| {
        grid(title, subtitle, &chosen, metric, palette, Tiles::ROOMY_ROW)
    });
    let caption = format!(
        "Each figure is a strategy's cost over the best one's at the same point, as a geometric \
         mean over the thread counts, sizes and workloads run on that pattern ({workloads}). \
         Circles are bundled strategies, squares published crates, triangles plug-ins."
    );
    let overview = Figure::new(
        "overview",
        "Which table suits which thread ids",
        &caption,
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
        grid(workload, &subtitle, &contests, NS_PER_OP, palette, Tiles::COMPACT_ROW)
    });
    let panels = Some(panels.collect_vec()).filter(|panels| panels.len() > 1).unwrap_or_default();
    let caption =
        "The time of the overview, workload by workload; 1.0× is the fastest at every point.";
    let workloads =
        Figure::new("workloads", "Time by workload and id pattern", caption, legend(), panels);
    overview.into_iter().chain(workloads).collect()
}

fn legend() -> Vec<Panel> {
    let labels = STEPS.iter().map(|step| format!("to {step}×")).chain(["beyond".into()]);
    let grades = labels.enumerate().map(|(grade, label)| Tile::graded(label, grade).key());
    let marks = [
        ("†", "refused some points"),
        ("*", "runs only some workloads"),
        ("–", "unsupported or not measured"),
    ];
    grades.chain(marks.map(|(mark, meaning)| Panel::symbol_key(mark, meaning))).collect()
}

/// What one strategy did on one pattern.
#[derive(Default)]
struct Record {
    /// For each workload, its figure over the best.
    behind: Vec<f64>,
    gravest: Option<Status>,
}

fn grid(
    title: &str,
    subtitle: &str,
    contests: &[&Contest],
    metric: &str,
    palette: &Palette,
    row_height: i32,
) -> Option<Panel> {
    let mut records = HashMap::<(&str, &str), Record>::new();
    let mut entered = HashMap::<&str, HashSet<&str>>::new();
    for contest in contests {
        let entries = contest.entries(metric);
        for entry in &entries {
            records
                .entry((entry.strategy, &contest.pattern))
                .or_default()
                .behind
                .push(entry.behind);
        }
        let cells = contest.groups.iter().flat_map(|group| &group.cells);
        for cell in cells.filter(|cell| is_contender(cell) && cell.status.is_judged()) {
            let record = records.entry((&cell.key.strategy, &contest.pattern)).or_default();
            record.gravest = record.gravest.max(Some(cell.status).filter(|_| !cell.expected));
            entered.entry(&cell.key.strategy).or_default().insert(&contest.workload);
        }
    }
    records.values().find(|record| !record.behind.is_empty())?;

    let patterns = contests.iter().map(|contest| contest.pattern.as_str()).unique();
    let patterns = patterns.sorted_by_key(|pattern| position(pattern)).collect_vec();
    let most = entered.values().map(HashSet::len).max()?;
    let rows =
        palette.ranked(entered.keys().copied()).into_iter().map(|(strategy, look)| TileRow {
            label: format!("{strategy}{}", if entered[strategy].len() < most { " *" } else { "" }),
            look: Some(look),
            tiles: patterns
                .iter()
                .map(|&pattern| records.get(&(strategy, pattern)).and_then(tile))
                .collect(),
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
            row_height,
        }
        .panel(),
    )
}

fn tile(record: &Record) -> Option<Tile> {
    let refused = record.gravest == Some(Status::Refused);
    match (geometric_mean(record.behind.iter().copied()), record.gravest) {
        (_, Some(status)) if status.is_failure() => Some(Tile::failed(status.to_string())),
        (None, _) => refused.then(Tile::refused),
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
