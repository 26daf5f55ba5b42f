use super::setup::{Setup, holds, prepared};
use super::timed_loop::{for_ids, opaque};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "replacements of values",
    removes: true,
    has_floor: false,
    ..Workload::new("replace", "give each id a new value in the place of the one that it has")
};

struct Replace<S: Subject, const N: usize> {
    setup: Setup<S>,
    table: Option<Box<S::Store<Value<N>>>>,
    /// Mixed into the new values, so that an earlier pass's do not pass for this one's.
    pass: u64,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Replace::<S, N> { setup, table: None, pass: 0 }))
}

impl<S: Subject, const N: usize> Trial for Replace<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            self.table = Some(Box::new(self.setup.filled(&self.setup.inputs.ids)?));
        }
        self.pass += 1;
        Ok(())
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.setup.inputs.share(&self.setup.inputs.ids, worker);
        let table = prepared(&self.table);
        let replace = |id| {
            let value = Value::zero();
            value.set(id ^ self.pass);
            // SAFETY: each id has one worker, nothing visits the table, and no value is borrowed.
            unsafe { opaque(table).replace(id, value) }
        };
        (0..rounds).try_for_each(|_| for_ids(ids, replace))?;
        Ok((rounds * ids.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.setup.inputs.ids, self.pass)
    }
}
