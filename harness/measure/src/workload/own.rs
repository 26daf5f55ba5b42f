use super::pace::{STRETCH, afresh};
use super::rig::{Rig, prepared};
use super::{Access, Trial, Word, Workload};
use crate::Fault;
use crate::crew::Crew;
use tidstore::Refusal;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload { access: Access::Own, ..Workload::new("own", "store to the calling thread's own slot") };

struct Own<S: Subject, const N: usize> {
    rig: Rig<S>,
    table: Option<Box<S::OwnStore<Word<N>>>>,
    pass: u64,
}

pub(super) fn trial<S: Subject, const N: usize>(rig: Rig<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Own::<S, N> { rig, table: None, pass: 0 }))
}

/// A store, not an increment, which would time the processor's store forwarding.
#[inline(never)]
fn store<const N: usize>(mut table: &impl Store<Word<N>>, mark: u64) -> Result<(), Refusal> {
    // Four per turn, so that the loop does not hide a lookup of a few instructions. A macro, as the
    // compiler stops inlining a closure that is called from several places, for some subjects only.
    macro_rules! once {
        () => {
            table = afresh(table);
            table.with_own(Word::zero, |value| value.set(mark))?;
        };
    }
    tidbench_child::progress();
    for _ in 0..STRETCH / 4 {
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
        prepared(&self.table).with_own(Word::zero, Word::get)
    }
}

impl<S: Subject, const N: usize> Trial for Own<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        if self.table.is_none() {
            self.table = Some(Box::new(self.rig.filled_for_own()?));
        }
        self.pass += 1;
        Ok(())
    }

    fn enter(&self, worker: usize) -> Result<(), Fault> {
        tidstore::thread::bind(self.rig.script.own_id(worker));
        Ok(self.read().map(drop)?)
    }

    fn run(&self, worker: usize, rounds: usize) -> Result<u64, Fault> {
        (0..rounds).try_for_each(|_| store(prepared(&self.table), self.mark(worker)))?;
        Ok((rounds * STRETCH) as u64)
    }

    fn verify(&self, crew: &Crew) -> Result<(), Fault> {
        let check = |worker| Fault::unless_equal("a thread's own value", self.read()?, self.mark(worker));
        crew.together(check).into_iter().collect()
    }
}
