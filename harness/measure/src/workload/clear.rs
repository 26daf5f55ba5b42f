use super::setup::{Setup, create};
use super::timed_loop::{for_ids, opaque};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::Id;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "clears",
    removes: true,
    has_floor: false,
    ..Workload::new("clear", "remove each id's value from a full table")
};

struct Clear<S: Subject, const N: usize> {
    setup: Setup<S>,
    /// One for each round.
    tables: Vec<S::Store<Value<N>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Clear::<S, N> { setup, tables: Vec::new() }))
}

#[inline(never)]
fn remove<const N: usize>(table: &impl Store<Value<N>>, ids: &[Id]) -> Result<(), Fault> {
    // SAFETY: each id has one worker, nothing visits the table, and no value is borrowed.
    let removed = for_ids(ids, |id| unsafe { opaque(table).remove(id) }.then_some(()).ok_or(id));
    removed.map_err(|id| Fault::wrong(format_args!("id {id} was created but cannot be cleared")))
}

impl<S: Subject, const N: usize> Trial for Clear<S, N> {
    fn most_rounds(&self) -> usize {
        self.setup.most_fresh_tables()
    }

    fn prepare(&mut self, rounds: usize) -> Result<(), Fault> {
        self.setup.renew(&mut self.tables, rounds);
        self.tables.iter().try_for_each(|table| create(table, &self.setup.inputs.ids))
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.setup.inputs.share(&self.setup.inputs.ids, worker);
        self.tables.iter().try_for_each(|table| remove(table, ids))?;
        Ok((rounds * ids.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        let is_gone = |id| match self.tables.iter().find_map(|table| table.with(id, |_| ())) {
            Some(()) => {
                Err(Fault::wrong(format_args!("id {id} is still there after it was cleared")))
            }
            None => Ok(()),
        };
        for_ids(&self.setup.inputs.ids, is_gone)
    }
}
