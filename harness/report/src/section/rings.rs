//! How each signal ring policy fared over the pools and batches tried.

use crate::compare::figure;
use crate::document::{Block, Row, Table, headed, list};
use crate::run::Run;
use crate::words;
use itertools::Itertools;
use std::collections::BTreeMap;
use tidbench_results::metric::{OPS_PER_S, RING_SIZE, SIGNALS_CREATED};
use tidbench_results::{Cell, Key, Status, Unit};

/// The cells that ran with a pool and a batch. A table's refusal of an id says nothing about the ring.
pub fn cells(run: &Run) -> impl Iterator<Item = &Cell> {
    let ran = run.cells().filter(|cell| cell.status.is_judged() && cell.status != Status::Refused);
    ran.filter(|cell| cell.key.pool.is_some() && cell.key.batch.is_some())
}

/// With profiling off no packet takes a signal, so only these cells say anything about a policy.
pub fn profiled(run: &Run) -> impl Iterator<Item = &Cell> {
    cells(run).filter(|cell| cell.key.profiling != Some(false))
}

/// A ring's policy and device, and whether it went unprofiled. A real runtime names no policy.
pub fn name(key: &Key) -> String {
    let policy = words::on_device(key.policy.as_deref().unwrap_or("runtime"), key);
    if key.profiling == Some(false) { format!("{policy}, profiling off") } else { policy }
}

/// Whether the run tried more than one pool or batch, and so asks which to choose.
pub fn is_sweep(run: &Run) -> bool {
    !cells(run).map(setting).all_equal()
}

pub fn blocks(run: &Run) -> Vec<Block> {
    let rings = BTreeMap::from_iter(cells(run).into_group_map_by(|cell| name(&cell.key)));
    let rows = rings.iter().map(|(policy, cells)| {
        let hung = cells.iter().filter(|cell| cell.status == Status::Hung).count();
        let hung = format!("{hung} of {}", cells.len());
        Row::new([policy.clone(), hung, range(cells, RING_SIZE), range(cells, SIGNALS_CREATED)])
    });
    let table = Table::block(["policy", "cells hung", "ring size", "signals created"], rows);
    let policies = BTreeMap::from_iter(profiled(run).into_group_map_by(|cell| name(&cell.key)));
    let answers = policies.iter().map(|(policy, cells)| format!("{policy}: {}", answer(cells)));
    headed("Signal rings", table.into_iter().chain(list(answers)))
}

/// A pool and a batch.
type Setting = (u32, u32);

fn setting(cell: &Cell) -> Setting {
    cell.key.pool.zip(cell.key.batch).expect("`cells` gives only those that have both")
}

fn range(cells: &[&Cell], metric: &str) -> String {
    let values = cells.iter().filter_map(|cell| Some(figure(cell, metric)?.value));
    let ends = values.minmax().into_option().into_iter().flat_map(<[f64; 2]>::from);
    ends.dedup().join(" to ")
}

/// What the cells with one setting show.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Safety {
    /// Every cell finished, and one of them could have shown the deadlock.
    Safe,
    Failed,
    /// Every cell finished, but only with launches that may not have wrapped the ring.
    TooShort,
    /// Every cell finished, but only on the stalled model, which hides the deadlock.
    OnlyStalled,
}

fn safety(cells: &[&Cell]) -> Safety {
    let wrapped = || cells.iter().filter(|cell| cell.key.wraps_ring());
    if cells.iter().any(|cell| cell.status != Status::Ok) {
        Safety::Failed
    } else if wrapped().next().is_none() {
        Safety::TooShort
    } else if wrapped().all(|cell| cell.key.schedule.as_deref() == Some("stalled")) {
        Safety::OnlyStalled
    } else {
        Safety::Safe
    }
}

/// One policy's safe settings and the fastest of them, then the settings that were not settled.
fn answer(cells: &[&Cell]) -> String {
    let tried = cells.iter().copied().into_group_map_by(|cell| setting(cell));
    let those = |wanted| {
        let alike = tried.values().filter(|cells| safety(cells) == wanted);
        alike.flatten().copied().collect_vec()
    };
    let (safe, short, stalled) =
        (those(Safety::Safe), those(Safety::TooShort), those(Safety::OnlyStalled));
    let mut sentences = vec![match safe.len() {
        0 => "no setting was shown to be safe from deadlock.".into(),
        all if all == cells.len() && tried.len() > 1 => {
            format!("safe from deadlock with all {} settings.", tried.len())
        }
        _ => format!("safe from deadlock with {}.", in_words(&safe)),
    }];
    sentences.extend(fastest(&safe).map(|(rate, cell)| {
        let rate = Unit::PerSecond.show(rate);
        format!("The fastest safe setting is {}, at {rate}.", in_words(&[cell]))
    }));
    let enough = short.iter().filter_map(|cell| cell.key.packets_to_wrap_ring()).max();
    sentences.extend(enough.map(|packets| {
        let which = in_words(&short);
        format!(
            "The launches were too short to wrap the ring with {which}; use --packets {packets}."
        )
    }));
    if !stalled.is_empty() {
        let which = in_words(&stalled);
        sentences.push(format!("Only the stalled model, which hides deadlocks, ran {which}."));
    }
    sentences.join(" ")
}

/// The best packets a second, in the largest set of cells that differ only in pool and batch.
fn fastest<'a>(cells: &[&'a Cell]) -> Option<(f64, &'a Cell)> {
    let rates = cells.iter().filter_map(|&cell| Some((figure(cell, OPS_PER_S)?.value, cell)));
    let maps =
        rates.into_group_map_by(|(_, cell)| Key { pool: None, batch: None, ..cell.key.clone() });
    let (_, largest) = BTreeMap::from_iter(maps).into_iter().max_by_key(|(_, map)| map.len())?;
    largest.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The cells' settings, such as `pool 16/64 and batch 1, or pool 1024 and batch 1/32`.
fn in_words(cells: &[&Cell]) -> String {
    let settings = cells.iter().map(|cell| setting(cell)).sorted().dedup();
    let batches_of_pool = BTreeMap::from_iter(settings.into_group_map());
    let alike = batches_of_pool.iter().chunk_by(|&(_, batches)| batches);
    let mut parts = alike.into_iter().map(|(batches, pools)| {
        let pools = pools.map(|(pool, _)| pool).join("/");
        format!("pool {pools} and batch {}", batches.iter().join("/"))
    });
    parts.join(", or ")
}
