use super::setup::{STAMPED, Setup, create, holds};
use super::timed_loop::{Latencies, Stopwatch, for_ids};
use super::{Trial, Value, Workload};
use crate::Fault;
use crate::threads::WorkerThreads;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload = Workload {
    operations: "creations",
    is_steady: true,
    has_latency: true,
    ..Workload::new(
        "first-touch",
        "create each thread's value in an empty table, in order of arrival",
    )
};

struct FirstTouch<S: Subject, const N: usize> {
    setup: Setup<S>,
    /// One for each round.
    tables: Vec<S::Store<Value<N>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(FirstTouch::<S, N> { setup, tables: Vec::new() }))
}

impl<S: Subject, const N: usize> FirstTouch<S, N> {
    fn arrivals(&self, worker: usize) -> &[tidstore::Id] {
        self.setup.inputs.share(self.setup.inputs.arrivals(), worker)
    }
}

impl<S: Subject, const N: usize> Trial for FirstTouch<S, N> {
    fn most_rounds(&self) -> usize {
        self.setup.most_fresh_tables()
    }

    fn prepare(&mut self, rounds: usize) -> Result<(), Fault> {
        self.setup.renew(&mut self.tables, rounds);
        Ok(())
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.arrivals(worker);
        self.tables.iter().try_for_each(|table| create(table, ids))?;
        Ok((rounds * ids.len()) as u64)
    }

    fn time_each(&self, worker: usize, latencies: &mut Latencies) -> Option<Result<u64, Fault>> {
        let ids = self.arrivals(worker);
        Some(
            for_ids(ids, |id| latencies.time(|| create(&self.tables[0], &[id])))
                .map(|()| ids.len() as u64),
        )
    }

    fn verify(&self, _: &WorkerThreads) -> Result<(), Fault> {
        self.tables.iter().try_for_each(|table| holds(table, &self.setup.inputs.ids, STAMPED))
    }
}
