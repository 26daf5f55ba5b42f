use super::setup::{STAMPED, Setup, create, holds, lacks, remove};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::Id;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload = Workload {
    operations: "ids that come and go",
    removes: true,
    has_floor: false,
    ..Workload::new("turnover", "create, read and clear each id in turn, with few alive at a time")
};

/// Ids arrive this many at a time, and those that came before them then leave.
const WAVE: usize = 16;

struct Turnover<S: Subject, const N: usize> {
    setup: Setup<S>,
    /// One for each round.
    tables: Vec<S::Store<Value<N>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Turnover::<S, N> { setup, tables: Vec::new() }))
}

impl<S: Subject, const N: usize> Trial for Turnover<S, N> {
    fn most_rounds(&self) -> usize {
        self.setup.most_fresh_tables()
    }

    fn prepare(&mut self, rounds: usize) -> Result<(), Fault> {
        self.setup.renew(&mut self.tables, rounds);
        Ok(())
    }

    /// An operation is an id's whole stay. A table ends empty, so its memory is what it has kept.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.setup.inputs.share(&self.setup.inputs.ids, worker);
        for table in &self.tables {
            let mut leaving: &[Id] = &[];
            for arriving in ids.chunks(WAVE).chain([&[][..]]) {
                create(table, arriving)?;
                holds(table, leaving, STAMPED)?;
                remove(table, std::mem::replace(&mut leaving, arriving))?;
            }
        }
        Ok((rounds * ids.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        self.tables.iter().try_for_each(|table| lacks(table, &self.setup.inputs.ids, "was cleared"))
    }
}
