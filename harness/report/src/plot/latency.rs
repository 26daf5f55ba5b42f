//! The slowest single operations.

use super::draw::{Axis, Range, RangeRow, Ranges};
use super::{Figure, Palette, slice};
use crate::compare::figure;
use crate::run::Run;
use crate::words::{self, clip};
use itertools::Itertools;
use tidbench_results::Unit;
use tidbench_results::metric::{MAX_NS, P99_NS};
use tidbench_results::{Cell, Key};

const AXIS_WIDTH: i32 = 200;
const CAPTION: &str = "Each bar runs from the 99th percentile, at the marker, to the worst single \
    operation, which is written beside it. Left is better. An open marker means \
    more threads than cores.";

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let figures = slice::by_workload(run, MAX_NS).into_iter().filter_map(|(workload, cells)| {
        let patterns = slice::split(cells, words::pattern).into_iter();
        let patterns = patterns.map(|(pattern, cells)| (pattern, busiest(&cells))).collect_vec();
        let ranges =
            patterns.iter().flat_map(|(_, (_, cells))| cells).filter_map(|cell| range(cell));
        let ends = ranges.flat_map(|range| [range.low, range.high]).collect_vec();
        let panels = patterns.into_iter().map(|(title, (setting, cells))| {
            let axis = Axis::logarithmic("latency", Unit::Nanoseconds, ends.iter().copied());
            let rows = cells.iter().map(|cell| row(cell, palette));
            let rows = rows.sorted_by_key(|row| row.look.map(|look| look.rank)).collect();
            Ranges {
                title,
                subtitle: slice::subtitle(&setting),
                axis,
                axis_width: AXIS_WIDTH,
                rule: None,
                rows,
            }
            .panel()
        });
        let (name, title) = (format!("latency {workload}"), format!("Tail latency of {workload}"));
        Figure::new(&name, &title, CAPTION, Vec::new(), panels.collect())
    });
    figures.collect()
}

/// Of the points with the most threads that each had a core, the one that most strategies completed.
fn busiest<'a>(cells: &[&'a Cell]) -> (Key, Vec<&'a Cell>) {
    let busiest =
        cells.iter().copied().max_set_by_key(|cell| (!cell.oversubscribed, cell.key.threads));
    let usual_size = busiest.iter().counts_by(|cell| cell.key.ids);
    slice::fullest(
        &busiest.iter().copied().max_set_by_key(|cell| usual_size[&cell.key.ids]),
        Key::group,
    )
}

fn range(cell: &Cell) -> Option<Range> {
    let worst = figure(cell, MAX_NS)?.value;
    let tail = figure(cell, P99_NS).map_or(worst, |tail| tail.value);
    Some(Range { marker: tail, low: tail, high: worst })
}

fn row(cell: &Cell, palette: &Palette) -> RangeRow {
    let range = range(cell);
    RangeRow {
        label: clip(&cell.key.strategy, slice::LONGEST_NAME),
        look: palette.look(&cell.key.strategy),
        remark: range.map_or(words::status(cell), |range| Unit::Nanoseconds.show(range.high)),
        range,
        is_oversubscribed: cell.oversubscribed,
    }
}
