use super::setup::{STAMPED, Setup, create, holds, prepared, stamp};
use super::timed_loop::{Latencies, LeaderDone, Stopwatch, Untimed, opaque};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::Id;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "reads of a growing table",
    has_latency: true,
    ..Workload::new("mixed", "read old ids while one thread grows the table eightfold")
};

/// The table ends with this many times the ids that it starts with.
const GROWTH: usize = 8;
/// Reads between looks at the writer, or on a single thread between creations.
const BURST: usize = 64;

struct Mixed<S: Subject, const N: usize> {
    setup: Setup<S>,
    old: usize,
    /// The old ids, shuffled. Each reader starts at its own place.
    walk: Vec<Id>,
    table: Option<Box<S::Store<Value<N>>>>,
    writer: LeaderDone,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let old = setup.inputs.ids.len().div_ceil(GROWTH);
    let walk = setup.inputs.walk(&setup.inputs.ids[..old], 0);
    Ok(Box::new(Mixed::<S, N> { setup, old, walk, table: None, writer: LeaderDone::default() }))
}

#[inline(never)]
fn read<const N: usize>(
    table: &impl Store<Value<N>>,
    ids: &[Id],
    watch: &mut impl Stopwatch,
) -> Result<(), Fault> {
    let wrong = ids
        .iter()
        .find(|&&id| watch.time(|| opaque(table).with(id, Value::get)) != Some(stamp(id)));
    wrong.map_or(Ok(()), |id| {
        Err(Fault::wrong(format_args!("id {id} was lost or changed while the table grew")))
    })
}

impl<S: Subject, const N: usize> Mixed<S, N> {
    /// Only reads count.
    fn work(&self, worker: usize, watch: &mut impl Stopwatch) -> Result<u64, Fault> {
        let (table, inputs) = (prepared(&self.table), &self.setup.inputs);
        let new = &inputs.ids[self.old..];
        let (mut bursts, mut reads) = (self.walk.chunks(BURST).cycle().skip(worker), 0);
        let mut burst = || {
            let ids = bursts.next().unwrap_or_default();
            reads += ids.len() as u64;
            read(table, ids, watch)
        };
        match (worker, inputs.threads) {
            (_, 1) => {
                burst()?;
                new.chunks(1).try_for_each(|id| create(table, id).and_then(|()| burst()))?;
            }
            (0, _) => self.writer.lead(|| create(table, new))?,
            _ => self.writer.follow(inputs, burst)?,
        }
        Ok(reads)
    }
}

impl<S: Subject, const N: usize> Trial for Mixed<S, N> {
    fn most_rounds(&self) -> usize {
        1
    }

    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        self.writer.reset();
        self.table = None;
        self.table = Some(Box::new(self.setup.filled(&self.setup.inputs.ids[..self.old])?));
        Ok(())
    }

    /// A pass lasts as long as its writer, which can be a microsecond. Readers that began it by fetching
    /// the table from another core would look the slower the faster the writer is.
    fn warm_up(&self, _worker: usize) {
        // Threads that share cores have no cache of their own, and each would read every old id.
        if self.setup.inputs.is_oversubscribed() {
            return;
        }
        // `run` reads the same ids, and reports what is wrong.
        let _ = read(prepared(&self.table), &self.setup.inputs.ids[..self.old], &mut Untimed);
    }

    fn run(&self, worker: usize, _rounds: usize) -> Result<u64, Fault> {
        self.work(worker, &mut Untimed)
    }

    fn time_each(&self, worker: usize, latencies: &mut Latencies) -> Option<Result<u64, Fault>> {
        Some(self.work(worker, latencies))
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.setup.inputs.ids, STAMPED)
    }
}
