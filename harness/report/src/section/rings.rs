//! How each signal ring policy fared over the pools and batches tried.

use crate::compare::figure;
use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use crate::words;
use itertools::Itertools;
use tidbench_results::Unit;

use tidbench_results::metric::{OPS_PER_S, RING_SIZE};
use tidbench_results::{Cell, Key, Status};

/// The cells that ran with a pool and a batch.
pub fn cells(run: &Run) -> impl Iterator<Item = &Cell> {
    let ran = run.cells().filter(|cell| cell.status.is_judged());
    ran.filter(|cell| cell.key.pool.is_some() && cell.key.batch.is_some())
}

/// A ring's policy and device, and whether it went unprofiled. A real runtime names no policy.
pub fn name(key: &Key) -> String {
    let policy = words::on_device(key.policy.as_deref().unwrap_or("runtime"), key);
    if key.profiling == Some(false) { format!("{policy}, profiling off") } else { policy }
}

pub fn blocks(run: &Run) -> Vec<Block> {
    let rings = cells(run).into_group_map_by(|cell| name(&cell.key));
    let rows = rings.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(policy, cells)| {
        let hung = cells.iter().filter(|cell| cell.status == Status::Hung).count();
        let sizes = cells.iter().filter_map(|cell| Some(figure(cell, RING_SIZE)?.value));
        let sizes = sizes.minmax().into_option().map(|(least, most)| format!("{least} to {most}"));
        let rates =
            cells.iter().filter_map(|cell| Some((figure(cell, OPS_PER_S)?.value, &cell.key)));
        let best = rates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(rate, key)| {
            let at = key
                .pool
                .zip(key.batch)
                .map(|(pool, batch)| format!(" at pool {pool}, batch {batch}"));
            format!("{}{}", Unit::PerSecond.show(rate), at.unwrap_or_default())
        });
        let hung = format!("{hung} of {}", cells.len());
        Row::new([policy, hung, sizes.unwrap_or_default(), best.unwrap_or_default()])
    });
    headed(
        "Signal rings",
        Table::block(["policy", "cells hung", "ring size", "most packets"], rows),
    )
}
