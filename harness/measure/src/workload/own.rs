use super::setup::{Setup, prepared};
use super::timed_loop::{OPS_PER_HEARTBEAT, opaque};
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::Refusal;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    access: Addressing::Own,
    ..Workload::new("own", "store to the calling thread's own slot")
};

struct Own<S: Subject, const N: usize> {
    setup: Setup<S>,
    table: Option<Box<S::OwnStore<Value<N>>>>,
    pass: u64,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Own::<S, N> { setup, table: None, pass: 0 }))
}

/// A store, not an increment, which would time the processor's store forwarding.
#[inline(never)]
fn store<const N: usize>(mut table: &impl Store<Value<N>>, mark: u64) -> Result<(), Refusal> {
    // Four per turn, so that the loop does not hide a lookup of a few instructions. A macro, as the
    // compiler stops inlining a closure that is called from several places, for some subjects only.
    macro_rules! once {
        () => {
            table = opaque(table);
            table.with_own(Value::zero, |value| value.set(mark))?;
        };
    }
    tidbench_child::progress();
    for _ in 0..OPS_PER_HEARTBEAT / 4 {
        once!();
        once!();
        once!();
        once!();
    }
    Ok(())
}

impl<S: Subject, const N: usize> Own<S, N> {
    /// Different for every worker and pass.
    fn mark(&self, worker: usize) -> u64 {
        self.pass << u32::BITS | worker as u64
    }

    fn read(&self) -> Result<u64, Refusal> {
        prepared(&self.table).with_own(Value::zero, Value::get)
    }
}

impl<S: Subject, const N: usize> Trial for Own<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            self.table = Some(Box::new(self.setup.filled_for_own()?));
        }
        self.pass += 1;
        Ok(())
    }

    fn enter(&self, worker: usize) -> Result<(), Fault> {
        tidstore::subject::thread::bind(self.setup.inputs.own_id(worker));
        Ok(self.read().map(drop)?)
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        (0..rounds).try_for_each(|_| store(prepared(&self.table), self.mark(worker)))?;
        Ok((rounds * OPS_PER_HEARTBEAT) as u64)
    }

    fn verify(&self, workers: &WorkerThreads) -> Result<(), Fault> {
        let check =
            |worker| Fault::unless_equal("a thread's own value", self.read()?, self.mark(worker));
        workers.together(check).into_iter().collect()
    }
}
