use super::pace::{Lead, afresh};
use super::rig::{Rig, STAMPED, holds, prepared, stamp, total};
use super::{Trial, Word, Workload};
use crate::Fault;
use crate::crew::Crew;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload { visits: true, ..Workload::new("scan", "sum all values while the other threads store to theirs") };

/// Stores between a writer's looks at the scanner.
const BURST: usize = 64;

struct Scan<S: Subject, const N: usize> {
    rig: Rig<S>,
    /// Writers store what is there already, so this is the sum at every moment.
    sum: u64,
    table: Option<Box<S::Store<Word<N>>>>,
    scanner: Lead,
}

pub(super) fn trial<S: Subject, const N: usize>(rig: Rig<S>) -> Result<Box<dyn Trial>, Fault> {
    let sum = rig.script.ids.iter().map(|&id| stamp(id)).fold(0, u64::wrapping_add);
    Ok(Box::new(Scan::<S, N> { rig, sum, table: None, scanner: Lead::default() }))
}

impl<S: Subject, const N: usize> Trial for Scan<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        self.scanner.reset();
        if self.table.is_none() {
            self.table = Some(Box::new(self.rig.filled(&self.rig.script.ids)?));
        }
        Ok(())
    }

    /// Only visited values count.
    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        let (table, script) = (prepared(&self.table), &self.rig.script);
        if worker > 0 {
            let id = script.own_id(worker);
            let store = |_| afresh(table).with(id, |value| value.set(stamp(id))).ok_or_else(|| Fault::missing(id));
            return self.scanner.follow(script, || (0..BURST).try_for_each(store)).map(|()| 0);
        }
        let scan = |_| {
            let (count, sum) = total(table);
            Fault::unless_equal("the number of values visited", count, script.ids.len() as u64)?;
            Fault::unless_equal("the sum of the values visited", sum, self.sum)
        };
        self.scanner.lead(|| (0..rounds).try_for_each(scan))?;
        Ok((rounds * script.ids.len()) as u64)
    }

    fn verify(&self, _: &Crew) -> Result<(), Fault> {
        holds(prepared(&self.table), &self.rig.script.ids, STAMPED)
    }
}
