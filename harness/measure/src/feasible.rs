//! The cells that the harness skips, and why.

use crate::Fault;
use crate::inputs::Inputs;
use crate::workload::{Addressing, Workload};
use tidbench_results::Origin;
use tidstore::subject::About;

/// A stack, its guard, and Rust's signal stack with its guard. Past the limit, the runtime aborts.
const MAPPINGS_PER_THREAD: u64 = 4;
const OTHER_MAPPINGS: u64 = 2000;
/// A generous bound on what an index and the harness keep per id.
const BYTES_PER_ID: u64 = 128;
/// A peer's padding round an own slot, and the presence flag that then takes as much again.
const PADDED_BYTES: u64 = 256;
/// A presence flag beside a value in a vector.
const FLAG_BYTES: u64 = 8;
/// Beyond this, a table that builds an entry for every absent id would measure only that.
const MOST_GAP_BYTES: u64 = 128 << 20;

fn require(met: bool, otherwise: impl FnOnce() -> String) -> Result<(), Fault> {
    if met { Ok(()) } else { Err(Fault::skipped(otherwise())) }
}

fn require_of_machine(met: bool, otherwise: impl FnOnce() -> String) -> Result<(), Fault> {
    if met { Ok(()) } else { Err(Fault::unjudged(otherwise())) }
}

pub(crate) fn for_subject(workload: &Workload, about: &About, origin: Origin) -> Result<(), Fault> {
    require(workload.has_floor || origin != Origin::Floor, || {
        "this workload means nothing without a table".into()
    })?;
    require(about.by_id || workload.access == Addressing::Own, || "it has no access by id".into())?;
    require(about.remove || !workload.removes, || "it cannot remove values".into())?;
    require(about.visit || !workload.visits, || "it cannot visit its values".into())
}

pub(crate) fn on_machine(workload: &Workload, inputs: &Inputs, memory: u64) -> Result<(), Fault> {
    let (threads, ids) = (inputs.threads as u64, inputs.ids.len() as u64);
    require(threads <= ids, || format!("the trace has only {ids} ids for {threads} threads"))?;

    let mappings = procfs::sys::vm::max_map_count().unwrap_or(u64::MAX);
    let alive = (workload.threads_alive)(threads, ids);
    let needed = alive * MAPPINGS_PER_THREAD + OTHER_MAPPINGS;
    require_of_machine(needed <= mappings, || {
        format!("{alive} threads need vm.max_map_count to be at least {needed}")
    })?;

    let tables = workload.tables * inputs.tables() as u64;
    let value = match workload.access {
        Addressing::Own => PADDED_BYTES,
        Addressing::ById => u64::from(inputs.key.value_bytes.unwrap_or_default()) + FLAG_BYTES,
    };
    if inputs.about.fills_gaps {
        let largest = inputs.ids.iter().copied().max().unwrap_or_default();
        let gaps = (largest - (ids - 1)).saturating_mul(tables * value);
        require(gaps <= MOST_GAP_BYTES, || {
            format!("it would build an entry for every id up to {largest}")
        })?;
    }
    let estimate =
        tables * ids * (BYTES_PER_ID + value) + threads * (workload.bytes_per_worker)(&inputs.key);
    require_of_machine(estimate <= memory, || {
        format!("it may need {} MiB, and {} MiB can be spared", estimate >> 20, memory >> 20)
    })
}
