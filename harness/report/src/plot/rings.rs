//! For each ring policy, pool against batch: where it hangs, and how large its ring grows.

use super::draw::{Tile, TileRow, Tiles};
use super::{Figure, Palette, Panel, slice};
use crate::run::Run;
use crate::words;
use itertools::Itertools;
use tidbench_results::metric::RING_SIZE;
use tidbench_results::{Cell, Key, Status};

/// The ring's sizes, as multiples of its pool, at which a tile takes the next colour.
const STEPS: [f64; Tile::WORST] = [1.0, 2.0, 4.0, 16.0, 64.0];

pub fn figures(run: &Run, _: &Palette) -> Vec<Figure> {
    let cells =
        run.cells().filter(|cell| cell.hazard.is_none() && cell.status != Status::Unsupported);
    let cells = cells.filter(|cell| cell.key.pool.is_some() && cell.key.batch.is_some());
    let figures = slice::split(cells, words::workload).into_iter().filter_map(|(workload, cells)| {
        // A probe of a real runtime has no policy of its own; its maps are with and without profiling.
        let facet = |key: &Key| match &key.policy {
            Some(policy) => words::on_device(policy, key),
            None => words::setting(&Key { profiling: key.profiling, ..Key::default() }),
        };
        let panels = slice::split(cells, facet).into_iter().map(|(title, cells)| map(title, &cells));
        let labels = STEPS.iter().map(|step| format!("to {step}× the pool")).chain(["beyond".into()]);
        let grades = labels.enumerate().map(|(grade, label)| Tile::graded(label, grade));
        let legend = grades.chain([Tile::failed("hung or failed")]).map(Tile::key).collect();
        let caption = "Rows are pools, in signals, and columns are batches, in packets. A figure is the \
            ring's final size, in signals.";
        let (name, title) = (format!("rings {workload}"), format!("Pool against batch in {workload}"));
        Figure::new(&name, &title, caption, legend, panels.collect())
    });
    figures.collect()
}

fn map(title: String, cells: &[&Cell]) -> Panel {
    let (setting, cells) =
        slice::fullest(cells, |key| Key { pool: None, batch: None, ..key.clone() });
    let along = |axis: fn(&Key) -> Option<u32>| {
        cells.iter().filter_map(|cell| axis(&cell.key)).sorted().dedup().collect_vec()
    };
    let (pools, batches) = (along(|key| key.pool), along(|key| key.batch));
    let at = cells.iter().into_group_map_by(|cell| cell.key.pool.zip(cell.key.batch));
    let rows = pools.iter().map(|&pool| TileRow {
        label: format!("pool {pool}"),
        look: None,
        tiles: batches
            .iter()
            .map(|&batch| Some(tile(at.get(&Some((pool, batch)))?[0], pool)))
            .collect(),
    });
    let Key { packets, launches, schedule, profiling, .. } = setting;
    let subtitle =
        words::setting(&Key { packets, launches, schedule, profiling, ..Key::default() });
    let columns = batches.iter().map(|batch| batch.to_string()).collect();
    Tiles {
        title,
        subtitle,
        corner: "batch",
        columns,
        rows: rows.collect(),
        row_height: Tiles::COMPACT_ROW,
    }
    .panel()
}

fn tile(cell: &Cell, pool: u32) -> Tile {
    match (cell.status, cell.value(RING_SIZE)) {
        (Status::Ok, Some(ring)) => Tile::graded(
            ring.to_string(),
            STEPS.partition_point(|step| step * f64::from(pool) < ring),
        ),
        (Status::Ok, None) => Tile::graded("ok", Tile::BEST),
        (Status::Refused, _) => Tile::refused(),
        (status, _) => Tile::failed(status.to_string()),
    }
}
