use super::pace::{Latencies, Watch, for_ids};
use super::rig::{Rig, STAMPED, create, holds};
use super::{Trial, Word, Workload};
use crate::Fault;
use crate::crew::Crew;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload = Workload { has_latency: true, ..Workload::new("first-touch", "create each thread's value in an empty table, in order of arrival") };

struct FirstTouch<S: Subject, const N: usize> {
    rig: Rig<S>,
    /// One for each round.
    tables: Vec<S::Store<Word<N>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(rig: Rig<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(FirstTouch::<S, N> { rig, tables: Vec::new() }))
}

impl<S: Subject, const N: usize> FirstTouch<S, N> {
    fn arrivals(&self, worker: usize) -> &[tidstore::Id] {
        self.rig.script.share(self.rig.script.arrivals(), worker)
    }
}

impl<S: Subject, const N: usize> Trial for FirstTouch<S, N> {
    fn most_rounds(&self) -> usize {
        self.rig.most_fresh_tables()
    }

    fn prepare(&mut self, rounds: usize) -> Result<(), Fault> {
        self.rig.renew(&mut self.tables, rounds);
        Ok(())
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.arrivals(worker);
        self.tables.iter().try_for_each(|table| create(table, ids))?;
        Ok((rounds * ids.len()) as u64)
    }

    fn watch(&self, worker: usize, latencies: &mut Latencies) -> Option<Result<u64, Fault>> {
        let ids = self.arrivals(worker);
        Some(for_ids(ids, |id| latencies.time(|| create(&self.tables[0], &[id]))).map(|()| ids.len() as u64))
    }

    fn verify(&self, _: &Crew) -> Result<(), Fault> {
        self.tables.iter().try_for_each(|table| holds(table, &self.rig.script.ids, STAMPED))
    }
}
