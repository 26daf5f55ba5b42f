//! How each signal ring policy fared over the pools and batches tried.

use crate::compare::figure;
use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use crate::units::Unit;
use crate::words;
use itertools::Itertools;
use std::collections::BTreeMap;
use tidbench_results::metric::{OPS_PER_S, RING_SIZE};
use tidbench_results::{Cell, Status};

/// The cells that ran, by their policy and its device.
pub fn policies(run: &Run) -> BTreeMap<String, Vec<&Cell>> {
    let mut policies = BTreeMap::<_, Vec<_>>::new();
    for cell in run.measurements().filter(|cell| cell.status != Status::Unsupported) {
        if let Some(policy) = &cell.key.policy {
            policies.entry(words::on_device(policy, &cell.key)).or_default().push(cell);
        }
    }
    policies
}

pub fn blocks(run: &Run) -> Vec<Block> {
    let rows = policies(run).into_iter().map(|(policy, cells)| {
        let hung = cells.iter().filter(|cell| cell.status == Status::Hung).count();
        let rings = cells.iter().filter_map(|cell| Some(figure(cell, RING_SIZE)?.value));
        let rings = rings.minmax().into_option().map(|(least, most)| format!("{least} to {most}"));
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
        Row::new([policy, hung, rings.unwrap_or_default(), best.unwrap_or_default()])
    });
    headed(
        "Signal rings",
        Table::block(["policy", "cells hung", "ring size", "most packets"], rows),
    )
}
