use super::setup::{Setup, on_new_thread, prepared, total};
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    countable: false,
    access: Addressing::Own,
    visits: true,
    has_floor: false,
    operations: "the lives of short threads",
    has_thread_per_id: true,
    waits: true,
    threads_alive: |workers, _| 2 * workers,
    ..Workload::new("churn", "start a short-lived real thread per id, which touches its own slot")
};

struct Churn<S: Subject, const N: usize> {
    setup: Setup<S>,
    table: Option<Box<S::OwnStore<Value<N>>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Churn::<S, N> { setup, table: None }))
}

impl<S: Subject, const N: usize> Trial for Churn<S, N> {
    fn most_rounds(&self) -> usize {
        1
    }

    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        self.table = None;
        self.table = Some(Box::new(self.setup.empty_for_own()));
        Ok(())
    }

    fn run(&self, worker: usize, _rounds: usize) -> Result<u64, Fault> {
        let (table, inputs) = (prepared(&self.table), &self.setup.inputs);
        let ids = inputs.share(inputs.arrivals(), worker);
        // Workers do not keep step, so two lives of a recycled id can overlap.
        let touch = || table.with_own(Value::zero, |value| value.add_atomically(1));
        ids.iter().try_for_each(|&id| on_new_thread(id, &touch))?;
        Ok(ids.len() as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        let (_, touches) = total(prepared(&self.table));
        Fault::unless_equal(
            "the number of threads that left a mark",
            touches,
            self.setup.inputs.arrivals().len() as u64,
        )
    }
}
