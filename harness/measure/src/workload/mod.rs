//! What is done to a table. A workload is a file here and a line below.
//!
//! Each is written once, generic over the subject. A timed loop has no `dyn` call, clock read or
//! random draw, and every pass checks its answer.

mod pace;
mod rig;
mod word;

use crate::Fault;
use crate::crew::Crew;
use crate::script::Script;
use std::sync::Arc;
use tidbench_results::{Key, names};
use tidstore::subject::Subject;

pub(crate) use pace::Latencies;
pub(crate) use word::Word;

/// The sizes that values can have. Real profilers' slots range from a flag to 88 bytes.
pub const VALUE_BYTES: [u32; 2] = [8, 88];

macro_rules! workloads {
    ($($file:ident)*) => {
        $(mod $file;)*

        /// Every workload.
        pub const ALL: &[Workload] = &[$($file::WORKLOAD),*];

        pub(crate) fn trial<S: Subject>(subject: Arc<S>, script: Script) -> Result<Box<dyn Trial>, Fault> {
            let large = script.key.value_bytes == Some(size_of::<Word<11>>() as u32);
            $(if script.key.workload == $file::WORKLOAD.name {
                let rig = rig::Rig { subject, script };
                return if large { $file::trial::<S, 11>(rig) } else { $file::trial::<S, 1>(rig) };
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
    churn
    profiler
    dispatch
}

/// How a workload reaches values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    ById,
    Own,
}

/// A workload's name, and what it takes to run it.
pub struct Workload {
    /// The name in commands and results.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    /// It runs on the calling thread alone if there is one worker, so its instructions can be counted.
    pub countable: bool,
    /// It has the GPU axes, and no choice of value.
    pub(crate) on_gpu: bool,
    pub(crate) access: Access,
    pub(crate) visits: bool,
    pub(crate) has_floor: bool,
    /// Its trial has a `watch`.
    pub(crate) has_latency: bool,
    pub(crate) tables: u64,
    pub(crate) threads_per_worker: u64,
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
            countable: true,
            on_gpu: false,
            access: Access::ById,
            visits: false,
            has_floor: true,
            has_latency: false,
            tables: 1,
            threads_per_worker: 1,
            bytes_per_worker: |_| THREAD_BYTES,
        }
    }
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

    /// In place of `run`, for workloads whose single operations are worth timing: one round of it.
    fn watch(&self, _worker: usize, _latencies: &mut Latencies) -> Option<Result<u64, Fault>> {
        None
    }

    /// Checks the answer of the pass, unless `run` has.
    fn verify(&self, _crew: &Crew) -> Result<(), Fault> {
        Ok(())
    }

    /// The workload's own figures for the last pass, by metric.
    fn counters(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}
