use super::rig::{Rig, prepared, total};
use super::{Access, Trial, Word, Workload};
use crate::Fault;
use crate::crew::{Crew, small_thread};
use tidstore::subject::{Store, Subject};
use tidstore::{Id, Refusal};

pub(super) const WORKLOAD: Workload = Workload {
    countable: false,
    access: Access::Own,
    visits: true,
    has_floor: false,
    threads_per_worker: 2,
    ..Workload::new("churn", "start a short-lived real thread per id, which touches its own slot")
};

struct Churn<S: Subject, const N: usize> {
    rig: Rig<S>,
    table: Option<Box<S::OwnStore<Word<N>>>>,
}

pub(super) fn trial<S: Subject, const N: usize>(rig: Rig<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(Churn::<S, N> { rig, table: None }))
}

/// Runs `touch` on a new thread that is bound to `id`, and waits for that to exit.
fn live_briefly(id: Id, touch: &(dyn Fn() -> Result<(), Refusal> + Sync)) -> Result<(), Fault> {
    let life = || {
        tidstore::thread::bind(id);
        tidbench_heap::count(touch)
    };
    tidbench_child::progress();
    tidbench_heap::ignore(|| {
        std::thread::scope(|scope| match small_thread().spawn_scoped(scope, life) {
            Ok(thread) => Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?),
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
        self.table = Some(Box::new(self.rig.empty_for_own()));
        Ok(())
    }

    fn run(&self, worker: usize, _rounds: usize) -> Result<u64, Fault> {
        let (table, script) = (prepared(&self.table), &self.rig.script);
        let ids = script.share(script.arrivals(), worker);
        // Workers do not keep step, so two lives of a recycled id can overlap.
        let touch = || table.with_own(Word::zero, |value| value.add_atomically(1));
        ids.iter().try_for_each(|&id| live_briefly(id, &touch))?;
        Ok(ids.len() as u64)
    }

    fn verify(&self, _: &Crew) -> Result<(), Fault> {
        let (_, touches) = total(prepared(&self.table));
        Fault::unless_equal("the number of threads that left a mark", touches, self.rig.script.arrivals().len() as u64)
    }
}
