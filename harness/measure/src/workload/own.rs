use super::setup::Setup;
use super::timed_loop::{OPS_PER_HEARTBEAT, for_ids, opaque};
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidbench_results::key::{TABLES, VALUE_BYTES};
use tidstore::subject::{Store, Subject};
use tidstore::{Id, Refusal};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "stores to own slots",
    is_steady: true,
    axes: &[VALUE_BYTES, TABLES],
    access: Addressing::Own,
    ..Workload::new("own", "store to the calling thread's own slot")
};

struct Own<S: Subject, const N: usize> {
    setup: Setup<S>,
    tables: Vec<S::OwnStore<Value<N>>>,
    /// Which table each store goes to, if there are several.
    walk: Vec<Id>,
    pass: u64,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let walk = setup.inputs.walk(&Vec::from_iter(0..setup.inputs.tables() as Id), 0);
    Ok(Box::new(Own::<S, N> { setup, tables: Vec::new(), walk, pass: 0 }))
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

#[inline(never)]
fn store_in_turn<const N: usize>(
    tables: &[impl Store<Value<N>>],
    walk: &[Id],
    mark: u64,
) -> Result<(), Refusal> {
    for_ids(walk, |at| tables[at as usize].with_own(Value::zero, |value| value.set(mark)))
}

impl<S: Subject, const N: usize> Own<S, N> {
    /// Different for every worker and pass.
    fn mark(&self, worker: usize) -> u64 {
        self.pass << u32::BITS | worker as u64
    }
}

impl<S: Subject, const N: usize> Trial for Own<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        self.tables.reserve_exact(self.setup.inputs.tables() - self.tables.len());
        while self.tables.len() < self.setup.inputs.tables() {
            self.tables.push(self.setup.filled_for_own()?);
        }
        self.pass += 1;
        Ok(())
    }

    fn enter(&self, worker: usize) -> Result<(), Fault> {
        tidstore::subject::thread::bind(self.setup.inputs.own_id(worker));
        Ok(self.tables.iter().try_for_each(|table| table.with_own(Value::zero, |_| ()))?)
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let mark = self.mark(worker);
        if let [table] = &self.tables[..] {
            (0..rounds).try_for_each(|_| store(table, mark))?;
            return Ok((rounds * OPS_PER_HEARTBEAT) as u64);
        }
        (0..rounds).try_for_each(|_| store_in_turn(&self.tables, &self.walk, mark))?;
        Ok((rounds * self.walk.len()) as u64)
    }

    fn verify(&self, workers: &WorkerThreads) -> Result<(), Fault> {
        let check = |worker| {
            self.tables.iter().try_for_each(|table| {
                let found = table.with_own(Value::zero, Value::get)?;
                Fault::unless_equal("a thread's own value", found, self.mark(worker))
            })
        };
        workers.together(check).into_iter().collect()
    }
}
