use super::setup::{Setup, create, lacks, remove};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::subject::Subject;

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
        self.tables.iter().try_for_each(|table| lacks(table, &self.setup.inputs.ids, "was cleared"))
    }
}
