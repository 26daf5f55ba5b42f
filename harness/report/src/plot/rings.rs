//! For each ring policy, pool against batch: where it hangs, and how large its ring grows.

use super::draw::{Tile, TileRow, Tiles};
use super::{Figure, Palette, slice};
use crate::run::Run;
use crate::section::rings;
use crate::words;
use itertools::Itertools;
use tidbench_results::metric::RING_SIZE;
use tidbench_results::{Cell, Key, Status};

/// The ring's sizes, as multiples of its pool, at which a tile takes the next colour.
const STEPS: [f64; Tile::WORST] = [1.0, 2.0, 4.0, 16.0, 64.0];

const CAPTION: &str = "Rows are pools, in signals, and columns are batches, in packets. A figure \
    is the ring's final size, in signals. A question mark means that the run had too few packets to \
    be sure of using a signal twice, so it does not show that the setting is safe.";

pub fn figures(run: &Run, _: &Palette) -> Vec<Figure> {
    let workloads = slice::split(rings::profiled(run), words::workload);
    workloads.into_iter().filter_map(|(workload, cells)| figure(&workload, cells)).collect()
}

fn figure(workload: &str, cells: Vec<&Cell>) -> Option<Figure> {
    let maps =
        slice::split(cells, rings::name).into_iter().map(|(title, cells)| map(title, &cells));
    let maps = maps.collect_vec();
    let labels = STEPS.iter().map(|step| format!("to {step}× the pool")).chain(["beyond".into()]);
    let grades = labels.enumerate().map(|(grade, label)| Tile::graded(label, grade));
    let legend = grades
        .chain([Tile::failed("hung or failed"), Tile::unknown("run too short")])
        .map(Tile::key)
        .collect();
    let (name, title) = (format!("rings {workload}"), format!("Pool against batch in {workload}"));
    Figure::new(&name, &title, CAPTION, legend, maps.iter().map(Tiles::panel).collect())
}

fn map(title: String, cells: &[&Cell]) -> Tiles {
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
    let Key { packets, launches, schedule, .. } = setting;
    let subtitle = words::setting(&Key { packets, launches, schedule, ..Key::default() });
    let columns = batches.iter().map(|batch| batch.to_string()).collect();
    Tiles {
        title,
        subtitle,
        corner: "batch",
        columns,
        rows: rows.collect(),
        row_height: Tiles::COMPACT_ROW,
    }
}

fn tile(cell: &Cell, pool: u32) -> Tile {
    match (cell.status, cell.value(RING_SIZE)) {
        (Status::Ok, _) if !cell.key.wraps_ring() => Tile::unknown("?"),
        (Status::Ok, Some(ring)) => Tile::graded(
            ring.to_string(),
            STEPS.partition_point(|step| step * f64::from(pool) < ring),
        ),
        (Status::Ok, None) => Tile::graded("ok", Tile::BEST),
        (status, _) => Tile::failed(status.to_string()),
    }
}
