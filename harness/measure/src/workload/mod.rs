//! What is done to a table. A workload is a file here, with its `mod` line and a line in `workloads!`.
//!
//! Each is written once, generic over the subject. A timed loop has no `dyn` call, clock read or
//! random draw, and every pass checks its answer.

mod churn;
mod clear;
mod dispatch;
mod fill;
mod first_call;
mod first_touch;
mod lookup;
mod miss;
mod mixed;
mod own;
mod profiler;
mod replace;
mod scan;
mod setup;
mod table_life;
mod timed_loop;
mod turnover;

use crate::Fault;
use crate::floor::Floor;
use crate::inputs::Inputs;
use crate::threads::WorkerThreads;
use std::sync::Arc;
use std::time::Duration;
use tidbench_results::axis::BadValue;
use tidbench_results::key::{Axis, IDS, PATTERN, VALUE_BYTES};
use tidbench_results::{Key, names};
use tidstore::subject::Subject;

use crate::value::Value;
pub(crate) use timed_loop::Latencies;

macro_rules! workloads {
    ($($file:ident)*) => {
        /// Every workload.
        pub const ALL: &[Workload] = &[$($file::WORKLOAD),*];

        pub(crate) fn trial<S: Subject>(subject: Arc<S>, inputs: Inputs) -> Result<Box<dyn Trial>, Fault> {
            let large = inputs.has_large_values();
            $(if inputs.key.workload == $file::WORKLOAD.name {
                let setup = setup::Setup { subject, inputs };
                return if large { $file::trial::<S, 11>(setup) } else { $file::trial::<S, 1>(setup) };
            })*
            unreachable!("the workload was looked up before")
        }
    };
}

workloads! {
    lookup
    own
    first_touch
    mixed
    scan
    fill
    clear
    miss
    replace
    turnover
    table_life
    first_call
    churn
    profiler
    dispatch
}

/// How a workload reaches values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressing {
    ById,
    Own,
}

/// A workload's name, and what it takes to run it.
pub struct Workload {
    /// The name in commands and results.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    /// Its operations, as the subject of a sentence such as "visits: 2x slower".
    pub operations: &'static str,
    /// Its time on one thread and a small table hardly moves with the layout in memory.
    pub is_steady: bool,
    /// It runs on the calling thread alone if there is one worker, so its instructions can be counted.
    pub countable: bool,
    /// Its axes, beside the pattern, the threads and the ids.
    pub(crate) axes: &'static [&'static Axis],
    /// Checks a key's axes against each other, and drops those that the others make meaningless.
    pub(crate) settle: fn(Key) -> Result<Key, BadValue>,
    pub(crate) access: Addressing,
    pub(crate) visits: bool,
    pub(crate) removes: bool,
    pub(crate) has_floor: bool,
    /// Its trial has a `time_each`.
    pub has_latency: bool,
    pub(crate) tables: u64,
    /// A real thread makes the value of each id.
    pub(crate) has_thread_per_id: bool,
    /// Its workers sleep while other threads or a device work, so their own processor time means nothing.
    pub(crate) waits: bool,
    /// The most threads alive at once, from the numbers of workers and of ids.
    pub(crate) threads_alive: fn(u64, u64) -> u64,
    pub(crate) bytes_per_worker: fn(&Key) -> u64,
}

impl Workload {
    /// One table, by id.
    const fn new(name: &'static str, about: &'static str) -> Self {
        /// The touched part of a stack, and the kernel's own.
        const THREAD_BYTES: u64 = 64 << 10;
        Self {
            name,
            about,
            operations: name,
            is_steady: false,
            countable: true,
            axes: &[VALUE_BYTES],
            settle: Ok,
            access: Addressing::ById,
            visits: false,
            removes: false,
            has_floor: true,
            has_latency: false,
            tables: 1,
            has_thread_per_id: false,
            waits: false,
            threads_alive: |workers, _| workers,
            bytes_per_worker: |_| THREAD_BYTES,
        }
    }

    /// Whether `axis` is among its own axes.
    pub fn has(&self, axis: &Axis) -> bool {
        self.axes.iter().any(|ours| ours.name == axis.name)
    }
}

/// A stored cell's key as this build would write it: an axis that it lacks takes its default.
pub fn with_defaults(mut key: Key) -> Key {
    let Ok(workload) = find(&key.workload) else { return key };
    for axis in [PATTERN, IDS].iter().chain(workload.axes) {
        let value = axis.of(&key);
        axis.place(&mut key, value);
    }
    (workload.settle)(key.clone()).unwrap_or(key)
}

/// Whether the cell runs on one thread in the same way every time, and is small enough for callgrind.
pub fn is_countable(key: &Key) -> bool {
    const MOST_IDS: u32 = 1 << 16;
    (key.threads, key.ids <= Some(MOST_IDS)) == (Some(1), true)
        && find(&key.workload).is_ok_and(|workload| workload.countable)
        && (key.device.is_none() || key.is_modelled())
}

/// The floor's trial. A thread has many own slots in `profiler`, so that has a floor of its own.
pub(crate) fn floor_trial(inputs: Inputs) -> Result<Box<dyn Trial>, Fault> {
    match inputs.key.workload == profiler::WORKLOAD.name {
        true if inputs.has_large_values() => Ok(profiler::floor_trial::<11>(inputs)),
        true => Ok(profiler::floor_trial::<1>(inputs)),
        false => trial(Arc::new(Floor), inputs),
    }
}

/// The workload of a cell. Another build may have planned one that this build lacks.
pub(crate) fn of(key: &Key) -> Result<&'static Workload, Fault> {
    find(&key.workload).map_err(Fault::skipped)
}

/// The workload of this name.
pub fn find(name: &str) -> Result<&'static Workload, names::UnknownName> {
    names::find("workload", name, ALL, |workload| workload.name)
}

/// A workload on one subject. It is made without its tables, so that only they are counted.
///
/// A pass is `prepare`, then `run` on every worker, then `verify`.
pub(crate) trait Trial: Send + Sync {
    /// The most rounds in one pass.
    fn most_rounds(&self) -> usize {
        usize::MAX
    }

    /// Makes or renews the tables for a pass of `rounds`.
    fn prepare(&mut self, rounds: usize) -> Result<(), Fault>;

    /// Called once on each worker, after the first `prepare`.
    fn enter(&self, _worker: usize) -> Result<(), Fault> {
        Ok(())
    }

    /// Called on each worker just before the start of a timed pass.
    fn warm_up(&self, _worker: usize) {}

    /// The timed part. Returns how many of its operations count. It must also end when workers run
    /// one after another, from worker 0.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault>;

    /// How long the worker's operations took in the last `run`, if that had other work between them.
    fn time_inside(&self, _worker: usize) -> Option<Duration> {
        None
    }

    /// In place of `run`, for workloads whose single operations are worth timing: one round of it.
    fn time_each(&self, _worker: usize, _latencies: &mut Latencies) -> Option<Result<u64, Fault>> {
        None
    }

    /// Checks the answer of the pass, unless `run` has.
    fn verify(&self, _workers: &WorkerThreads) -> Result<(), Fault> {
        Ok(())
    }

    /// The workload's own figures for the last pass, by metric.
    fn counters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}
