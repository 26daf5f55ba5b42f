//! One round of a one-thread job with no clock, for counting or listing its instructions.

#[cfg_attr(not(target_arch = "x86_64"), path = "no_step.rs")]
mod step;

use crate::threads::WorkerThreads;
use crate::workload::Trial;
use crate::{Contender, Fault, Job};
use serde::{Deserialize, Serialize};

/// Callgrind counts from entering the function of this name until leaving it.
pub const COUNTED_FUNCTION: &str = "tidbench_counted";

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn tidbench_counted(trial: &dyn Trial) -> Result<u64, Fault> {
    std::hint::black_box(trial.run(0, 1))
}

/// The instructions that a round executed, with nothing of where they lie.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Executed {
    /// Of the sequence outside the C library.
    digest: u64,
    /// How many were in the C library, whose path through `malloc` depends on the heap's history.
    in_libc: u64,
}

impl Executed {
    /// Whether both rounds ran the same code.
    pub fn is_same_as(&self, other: &Self) -> bool {
        /// As a share of the C library's instructions.
        const TOLERANCE: f64 = 0.005;
        self.digest == other.digest
            && self.in_libc.abs_diff(other.in_libc) as f64 <= TOLERANCE * self.in_libc as f64
    }
}

/// A one-thread job on a table of this build.
pub struct Solo<'a>(pub &'a Contender, pub &'a Job);

impl Solo<'_> {
    /// Runs one round inside [`COUNTED_FUNCTION`], and returns its number of operations.
    pub fn run(&self) -> Result<u64, Fault> {
        self.on_new_thread(tidbench_counted)
    }

    /// Single-steps through one round. `None` on a processor that cannot.
    pub fn executed(&self) -> Result<Option<Executed>, Fault> {
        self.on_new_thread(|trial| {
            let mut outcome = Ok(0);
            let found = step::through(&mut || outcome = trial.run(0, 1));
            outcome.map(|_| found.map(|(digest, in_libc)| Executed { digest, in_libc }))
        })
    }

    /// A new thread has a new stack and heap. The addresses in the first thread's follow from such things
    /// as the length of a path, and `memcpy` takes more or fewer instructions for them.
    fn on_new_thread<R: Send>(
        &self,
        round: fn(&dyn Trial) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let &Self(contender, job) = self;
        assert_eq!(job.threads(), 1, "only one thread's instructions can be followed");
        let checked = || {
            let mut trial = contender.trial(job)?;
            trial.prepare(1)?;
            trial.enter(0)?;
            let result = round(&*trial)?;
            trial.verify(&WorkerThreads::CALLER).map(|()| result)
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .spawn_scoped(scope, checked)
                .map_err(Fault::no_thread)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
