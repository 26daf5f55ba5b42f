use super::setup::{STAMPED, Setup, holds, prepared, stamp, total};
use super::timed_loop::{LeaderDone, opaque};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "visits",
    is_steady: true,
    visits: true,
    ..Workload::new("scan", "sum all values while the other threads store to theirs")
};

/// Stores between a writer's looks at the scanner.
const BURST: usize = 64;

struct Scan<S: Subject, const N: usize> {
    setup: Setup<S>,
    /// Writers store what is there already, so this is the sum at every moment.
    sum: u64,
    table: Option<Box<S::Store<Value<N>>>>,
    scanner: LeaderDone,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    let sum = setup.inputs.ids.iter().map(|&id| stamp(id)).fold(0, u64::wrapping_add);
    Ok(Box::new(Scan::<S, N> { setup, sum, table: None, scanner: LeaderDone::default() }))
}

impl<S: Subject, const N: usize> Trial for Scan<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        self.scanner.reset();
        if self.table.is_none() {
            self.table = Some(Box::new(self.setup.filled(&self.setup.inputs.ids)?));
        }
        Ok(())
    }

    /// Only visited values count.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let (table, inputs) = (prepared(&self.table), &self.setup.inputs);
        if worker > 0 {
            let id = inputs.own_id(worker);
            let store = |_| {
                opaque(table)
                    .with(id, |value| value.set(stamp(id)))
                    .ok_or_else(|| Fault::missing(id))
            };
            return self.scanner.follow(inputs, || (0..BURST).try_for_each(store)).map(|()| 0);
        }
        let scan = |_| {
            let (count, sum) = total(table);
            Fault::unless_equal("the number of values visited", count, inputs.ids.len() as u64)?;
            Fault::unless_equal("the sum of the values visited", sum, self.sum)
        };
        self.scanner.lead(|| (0..rounds).try_for_each(scan))?;
        Ok((rounds * inputs.ids.len()) as u64)
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.setup.inputs.ids, STAMPED)
    }
}
