use super::setup::{Setup, prepared};
use super::timed_loop::opaque;
use super::{Trial, Value, Workload};
use crate::Fault;
use std::sync::{Mutex, OnceLock};
use tidbench_gpu::{Axes, Counters, Error, Gpu, Record, Settings, Submitter};
use tidbench_results::metric;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    axes: tidbench_gpu::AXES,
    settle: |key| Ok(Settings::from_key(&key)?.to_key(key)),
    operations: "GPU launches",
    waits: true,
    has_floor: false,
    bytes_per_worker: |key| Settings::from_key(key).map_or(0, |settings| settings.most_bytes()),
    ..Workload::new(
        "dispatch",
        "launch GPU packets in batches, and credit each one's record to its submitter's slot",
    )
};

/// A thread's slot. Submitters write theirs all the time, so each has its own cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Queue {
    records: Value<1>,
    submitter: OnceLock<Box<Mutex<Submitter>>>,
}

struct Dispatch<S: Subject> {
    setup: Setup<S>,
    gpu: Gpu,
    settings: Settings,
    table: Option<Box<S::Store<Queue>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let settings = Settings::from_key(&setup.inputs.key);
    let settings = settings
        .and_then(|unseeded| Settings::new(Axes { seed: setup.inputs.seed, ..*unseeded }))
        .map_err(Fault::skipped)?;
    let gpu = Gpu::open(settings.device).map_err(|e| fault(e, &settings))?;
    Ok(Box::new(Dispatch { setup, gpu, settings, table: None }))
}

fn fault(error: Error, settings: &Settings) -> Fault {
    let expected = matches!(error, Error::Deadlock(_)) && settings.hang_is_expected();
    Fault { expected, ..Fault::new(error.status(), error) }
}

fn lock(queue: &Queue) -> Result<std::sync::MutexGuard<'_, Submitter>, Fault> {
    let submitter =
        queue.submitter.get().ok_or_else(|| Fault::wrong("a thread's slot has lost its queue"))?;
    Ok(submitter.lock().expect("a panic ends the process"))
}

impl<S: Subject> Dispatch<S> {
    fn with_queue<R>(
        &self,
        worker: usize,
        then: impl FnOnce(&Queue) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let id = self.setup.inputs.own_id(worker);
        prepared(&self.table).with(id, then).ok_or_else(|| Fault::missing(id))?
    }
}

impl<S: Subject> Trial for Dispatch<S> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            let table = self.setup.empty();
            self.setup.inputs.ids.iter().try_for_each(|&id| {
                table.with_or_create(id, Queue::default, |_| tidbench_child::progress())
            })?;
            self.table = Some(Box::new(table));
        }
        Ok(())
    }

    fn enter(&self, worker: usize) -> Result<(), Fault> {
        let submitter = Submitter::new(&self.gpu, self.settings, self.setup.inputs.own_id(worker))
            .map_err(|e| fault(e, &self.settings))?;
        self.with_queue(worker, |queue| {
            queue
                .submitter
                .set(Box::new(Mutex::new(submitter)))
                .map_err(|_| Fault::wrong("two threads share a slot"))
        })
    }

    /// An operation is a packet. Each round starts with a fresh ring.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let table = prepared(&self.table);
        let credit = |record: Record| {
            opaque(table).with(record.submitter, |queue| queue.records.add(1));
        };
        let round = |queue: &Queue| {
            let mut submitter = lock(queue)?;
            queue.records.set(0);
            submitter
                .reset()
                .and_then(|()| submitter.run(credit))
                .map_err(|e| fault(e, &self.settings))?;
            Fault::unless_equal(
                "the number of records credited",
                queue.records.get(),
                self.settings.total_packets(),
            )
        };
        (0..rounds).try_for_each(|_| self.with_queue(worker, round))?;
        tidbench_child::progress();
        Ok(rounds as u64 * self.settings.total_packets())
    }

    fn counters(&self) -> Vec<(&'static str, f64)> {
        let all = (0..self.setup.inputs.threads)
            .filter_map(|worker| self.with_queue(worker, |queue| Ok(lock(queue)?.counters())).ok());
        let most = |count: fn(Counters) -> f64| all.clone().map(count).fold(0.0, f64::max);
        vec![
            (metric::RING_SIZE, most(|counters| counters.ring_size as f64)),
            (metric::SIGNALS_CREATED, most(|counters| counters.signals_created as f64)),
            (metric::WAITS, most(|counters| counters.waits as f64)),
            (metric::DOORBELLS, most(|counters| counters.doorbells as f64)),
        ]
    }
}
