use super::setup::{Setup, prepared, total};
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use crate::threads::{WorkerThreads, small_thread};
use tidstore::subject::{Store, Subject};
use tidstore::{Id, Refusal};

pub(super) const WORKLOAD: Workload = Workload {
    countable: false,
    access: Addressing::Own,
    visits: true,
    has_floor: false,
    threads_per_worker: 2,
    ..Workload::new("churn", "start a short-lived real thread per id, which touches its own slot")
};

struct Churn<S: Subject, const N: usize> {
    setup: Setup<S>,
    table: Option<Box<S::OwnStore<Value<N>>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Churn::<S, N> { setup, table: None }))
}

/// Runs `touch` on a new thread that is bound to `id`, and waits for that to exit.
fn live_briefly(id: Id, touch: &(dyn Fn() -> Result<(), Refusal> + Sync)) -> Result<(), Fault> {
    let life = || {
        tidstore::subject::thread::bind(id);
        tidbench_heap::count(touch)
    };
    tidbench_child::progress();
    tidbench_heap::ignore(|| {
        std::thread::scope(|scope| match small_thread().spawn_scoped(scope, life) {
            Ok(thread) => {
                Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
            }
            Err(e) => Err(Fault::no_thread(e)),
        })
    })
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
        ids.iter().try_for_each(|&id| live_briefly(id, &touch))?;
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
