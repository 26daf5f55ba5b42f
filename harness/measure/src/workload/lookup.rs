use super::setup::{Setup, holds, overwrite};
use super::timed_loop::{for_ids, opaque};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidbench_results::key::{TABLES, VALUE_BYTES};
use tidstore::Id;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "lookups",
    is_steady: true,
    axes: &[VALUE_BYTES, TABLES],
    ..Workload::new("lookup", "find each id, shuffled, and store to its value")
};

struct Lookup<S: Subject, const N: usize> {
    setup: Setup<S>,
    walks: Vec<Vec<Id>>,
    tables: Vec<S::Store<Value<N>>>,
    /// Mixed into what is stored, so that an earlier pass's stores do not pass for this one's.
    pass: u64,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let inputs = &setup.inputs;
    let walks = (0..inputs.threads)
        .map(|worker| inputs.walk(inputs.share(&inputs.ids, worker), worker))
        .collect();
    Ok(Box::new(Lookup::<S, N> { setup, walks, tables: Vec::new(), pass: 0 }))
}

/// As [`overwrite`], with each id looked up in one table after another.
#[inline(never)]
fn overwrite_each<const N: usize>(
    tables: &[impl Store<Value<N>>],
    ids: &[Id],
    mark: u64,
) -> Result<(), Fault> {
    let store = |table, id| {
        Store::with(opaque(table), id, |value: &Value<N>| value.set(id ^ mark)).ok_or(id)
    };
    for_ids(ids, |id| tables.iter().try_for_each(|table| store(table, id))).map_err(Fault::missing)
}

impl<S: Subject, const N: usize> Trial for Lookup<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        let inputs = &self.setup.inputs;
        self.tables.reserve_exact(inputs.tables() - self.tables.len());
        while self.tables.len() < inputs.tables() {
            self.tables.push(self.setup.filled(&inputs.ids)?);
        }
        self.pass += 1;
        Ok(())
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let walk = &self.walks[worker];
        match &self.tables[..] {
            [table] => (0..rounds).try_for_each(|_| overwrite(table, walk, self.pass)),
            tables => (0..rounds).try_for_each(|_| overwrite_each(tables, walk, self.pass)),
        }?;
        Ok((rounds * walk.len() * self.tables.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        self.tables.iter().try_for_each(|table| holds(table, &self.setup.inputs.ids, self.pass))
    }
}
