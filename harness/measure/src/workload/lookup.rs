use super::setup::{Setup, holds, overwrite, prepared};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::Id;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload =
    Workload::new("lookup", "find each id, shuffled, and store to its value");

struct Lookup<S: Subject, const N: usize> {
    setup: Setup<S>,
    walks: Vec<Vec<Id>>,
    table: Option<Box<S::Store<Value<N>>>>,
    /// Mixed into what is stored, so that an earlier pass's stores do not pass for this one's.
    pass: u64,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let inputs = &setup.inputs;
    let walks = (0..inputs.threads)
        .map(|worker| inputs.walk(inputs.share(&inputs.ids, worker), worker))
        .collect();
    Ok(Box::new(Lookup::<S, N> { setup, walks, table: None, pass: 0 }))
}

impl<S: Subject, const N: usize> Trial for Lookup<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            self.table = Some(Box::new(self.setup.filled(&self.setup.inputs.ids)?));
        }
        self.pass += 1;
        Ok(())
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let (table, walk) = (prepared(&self.table), &self.walks[worker]);
        (0..rounds).try_for_each(|_| overwrite(table, walk, self.pass))?;
        Ok((rounds * walk.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.setup.inputs.ids, self.pass)
    }
}
