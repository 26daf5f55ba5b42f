use super::setup::{Setup, create, holds, overwrite};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload = Workload {
    operations: "creations and overwrites",
    ..Workload::new("fill", "create all ids, then overwrite them all")
};

/// Any mark but the one that creation leaves.
const OVERWRITTEN: u64 = 1 << 63;

struct Fill<S: Subject, const N: usize> {
    setup: Setup<S>,
    /// One for each round.
    tables: Vec<S::Store<Value<N>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Fill::<S, N> { setup, tables: Vec::new() }))
}

impl<S: Subject, const N: usize> Trial for Fill<S, N> {
    fn most_rounds(&self) -> usize {
        self.setup.most_fresh_tables()
    }

    fn prepare(&mut self, rounds: usize) -> Result<(), Fault> {
        self.setup.renew(&mut self.tables, rounds);
        Ok(())
    }

    /// A creation and an overwrite count as one operation each.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.setup.inputs.share(&self.setup.inputs.ids, worker);
        for table in &self.tables {
            create(table, ids)?;
            overwrite(table, ids, OVERWRITTEN)?;
        }
        Ok((2 * rounds * ids.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        self.tables.iter().try_for_each(|table| holds(table, &self.setup.inputs.ids, OVERWRITTEN))
    }
}
