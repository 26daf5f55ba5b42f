use super::pace::{Latencies, Lead, Unwatched, Watch, afresh};
use super::rig::{Rig, STAMPED, create, holds, prepared, stamp};
use super::{Trial, Word, Workload};
use crate::Fault;
use crate::crew::Crew;
use tidstore::Id;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload { has_latency: true, ..Workload::new("mixed", "read old ids while one thread grows the table eightfold") };

/// The table ends with this many times the ids that it starts with.
const GROWTH: usize = 8;
/// Reads between looks at the writer, or on a single thread between creations.
const BURST: usize = 64;

struct Mixed<S: Subject, const N: usize> {
    rig: Rig<S>,
    old: usize,
    /// The old ids, shuffled. Each reader starts at its own place.
    walk: Vec<Id>,
    table: Option<Box<S::Store<Word<N>>>>,
    writer: Lead,
}

pub(super) fn trial<S: Subject, const N: usize>(rig: Rig<S>) -> Result<Box<dyn Trial>, Fault> {
    let old = rig.script.ids.len().div_ceil(GROWTH);
    let walk = rig.script.walk(&rig.script.ids[..old], 0);
    Ok(Box::new(Mixed::<S, N> { rig, old, walk, table: None, writer: Lead::default() }))
}

#[inline(never)]
fn read<const N: usize>(table: &impl Store<Word<N>>, ids: &[Id], watch: &mut impl Watch) -> Result<(), Fault> {
    let wrong = ids.iter().find(|&&id| watch.time(|| afresh(table).with(id, Word::get)) != Some(stamp(id)));
    wrong.map_or(Ok(()), |id| Err(Fault::wrong(format_args!("id {id} was lost or changed while the table grew"))))
}

impl<S: Subject, const N: usize> Mixed<S, N> {
    /// Only reads count.
    fn work(&self, worker: usize, watch: &mut impl Watch) -> Result<u64, Fault> {
        let (table, script) = (prepared(&self.table), &self.rig.script);
        let new = &script.ids[self.old..];
        let (mut bursts, mut reads) = (self.walk.chunks(BURST).cycle().skip(worker), 0);
        let mut burst = || {
            let ids = bursts.next().unwrap_or_default();
            reads += ids.len() as u64;
            read(table, ids, watch)
        };
        match (worker, script.threads) {
            (_, 1) => {
                burst()?;
                new.chunks(1).try_for_each(|id| create(table, id).and_then(|()| burst()))?;
            }
            (0, _) => self.writer.lead(|| create(table, new))?,
            _ => self.writer.follow(script, burst)?,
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
        self.table = Some(Box::new(self.rig.filled(&self.rig.script.ids[..self.old])?));
        Ok(())
    }

    /// A pass lasts as long as its writer, which can be a microsecond. Readers that began it by fetching
    /// the table from another core would look the slower the faster the writer is.
    fn warm_up(&self, _worker: usize) {
        // Threads that share cores have no cache of their own, and each would read every old id.
        if self.rig.script.is_oversubscribed() {
            return;
        }
        // `run` reads the same ids, and reports what is wrong.
        let _ = read(prepared(&self.table), &self.rig.script.ids[..self.old], &mut Unwatched);
    }

    fn run(&self, worker: usize, _rounds: usize) -> Result<u64, Fault> {
        self.work(worker, &mut Unwatched)
    }

    fn watch(&self, worker: usize, latencies: &mut Latencies) -> Option<Result<u64, Fault>> {
        Some(self.work(worker, latencies))
    }

    fn verify(&self, _: &Crew) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.rig.script.ids, STAMPED)
    }
}
