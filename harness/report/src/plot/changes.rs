//! The gate's changes, with their intervals.

use super::draw::{Axis, Range, RangeRow, Ranges};
use super::{Figure, Palette};
use crate::run::Run;
use crate::section::{self, gate};
use crate::units::percent;
use crate::words::{self, clip};
use itertools::Itertools;
use tidbench_results::{Cell, Change, Verdict};

const AXIS_WIDTH: i32 = 320;
const LONGEST_DETAIL: usize = 32;
const MOST_ROWS: usize = 40;
const CAPTION: &str = "The change from base to head, gravest first. Bars are the intervals of \
    timings; counted figures have none.";

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let changes =
        run.cells().flat_map(|cell| cell.changes.iter().map(move |change| (cell, change)));
    // A counted figure that did not move has nothing to draw.
    let changes =
        changes.filter(|(_, change)| change.verdict != Verdict::Same || size(change) > 0.0);
    let metrics = changes
        .sorted_by(|a, b| b.1.verdict.cmp(&a.1.verdict).then(size(b.1).total_cmp(&size(a.1))));
    let metrics = metrics.collect_vec();
    let panels = metrics.iter().map(|(_, change)| &change.metric).unique().map(|metric| {
        let changes = metrics.iter().filter(|(_, change)| change.metric == *metric).collect_vec();
        let rows = changes
            .iter()
            .take(MOST_ROWS)
            .map(|(cell, change)| row(cell, change, palette))
            .collect_vec();
        let ends =
            rows.iter().filter_map(|row| row.range).flat_map(|range| [range.low, range.high]);
        let subtitle = match changes.len() {
            total if total > MOST_ROWS => format!("{MOST_ROWS} of {total} cells"),
            _ => String::new(),
        };
        let axis = Axis::changes("head against base", ends);
        Ranges {
            title: metric.clone(),
            subtitle,
            axis,
            axis_width: AXIS_WIDTH,
            rule: Some(1.0),
            rows,
        }
        .panel()
    });
    Vec::from_iter(Figure::new(
        "changes",
        &section::headline(run).unwrap_or_default(),
        CAPTION,
        Vec::new(),
        panels.collect(),
    ))
}

fn size(change: &Change) -> f64 {
    change.ratio.as_ref().map_or(0.0, |ratio| (ratio.value - 1.0).abs())
}

fn row(cell: &Cell, change: &Change, palette: &Palette) -> RangeRow {
    let range = change.ratio.as_ref().map(|ratio| {
        let (low, high) = ratio.low.zip(ratio.high).unwrap_or((ratio.value, ratio.value));
        Range { marker: ratio.value, low, high }
    });
    let [.., from_zero, detail] = gate::describe(change);
    let how = match range {
        Some(range) => percent(range.marker),
        None if from_zero.is_empty() => clip(&detail, LONGEST_DETAIL),
        None => from_zero,
    };
    RangeRow {
        label: words::name(cell),
        look: palette.look(&cell.key.strategy),
        range,
        remark: format!("{how}, {}", change.verdict),
        is_oversubscribed: cell.oversubscribed,
    }
}
