use super::setup::{STAMPED, Setup, holds, lacks, prepared};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use itertools::{Either, Itertools};
use tidstore::Id;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload = Workload {
    operations: "lookups of absent ids",
    has_floor: false,
    ..Workload::new("miss", "look for ids that have no value, among and beyond those that have")
};

struct Miss<S: Subject, const N: usize> {
    setup: Setup<S>,
    present: Vec<Id>,
    /// The absent ids, in another order for each worker.
    walks: Vec<Vec<Id>>,
    table: Option<Box<S::Store<Value<N>>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let inputs = &setup.inputs;
    // Every fourth thread has gone, and the last quarter have yet to come.
    let is_absent = |at: usize| at.is_multiple_of(4) || 4 * at >= 3 * inputs.ids.len();
    let (absent, present): (Vec<Id>, Vec<Id>) =
        inputs.ids.iter().enumerate().partition_map(|(at, &id)| {
            if is_absent(at) { Either::Left(id) } else { Either::Right(id) }
        });
    let walks = (0..inputs.threads).map(|worker| inputs.walk(&absent, worker)).collect();
    Ok(Box::new(Miss::<S, N> { setup, present, walks, table: None }))
}

impl<S: Subject, const N: usize> Trial for Miss<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            self.table = Some(Box::new(self.setup.filled(&self.present)?));
        }
        Ok(())
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let walk = &self.walks[worker];
        (0..rounds).try_for_each(|_| lacks(prepared(&self.table), walk, "was never created"))?;
        Ok((rounds * walk.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.present, STAMPED)
    }
}
