use super::rig::{Rig, create, holds, overwrite};
use super::{Trial, Word, Workload};
use crate::Fault;
use crate::crew::Crew;
use tidstore::subject::Subject;

pub(super) const WORKLOAD: Workload = Workload::new("fill", "create all ids, then overwrite them all");

/// Any mark but the one that creation leaves.
const OVERWRITTEN: u64 = 1 << 63;

struct Fill<S: Subject, const N: usize> {
    rig: Rig<S>,
    /// One for each round.
    tables: Vec<S::Store<Word<N>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(rig: Rig<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Fill::<S, N> { rig, tables: Vec::new() }))
}

impl<S: Subject, const N: usize> Trial for Fill<S, N> {
    fn most_rounds(&self) -> usize {
        self.rig.most_fresh_tables()
    }

    fn prepare(&mut self, rounds: usize) -> Result<(), Fault> {
        self.rig.renew(&mut self.tables, rounds);
        Ok(())
    }

    /// A creation and an overwrite count as one operation each.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let ids = self.rig.script.share(&self.rig.script.ids, worker);
        for table in &self.tables {
            create(table, ids)?;
            overwrite(table, ids, OVERWRITTEN)?;
        }
        Ok((2 * rounds * ids.len()) as u64)
    }

    fn verify(&self, _: &Crew) -> Result<(), Fault> {
        self.tables.iter().try_for_each(|table| holds(table, &self.rig.script.ids, OVERWRITTEN))
    }
}
