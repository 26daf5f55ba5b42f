//! All that a running hazard has to work with.

use crate::Candidate;
use crate::candidate::{Interface, Purpose};
use crate::finding::{Finding, Outcome, needs};
use crate::table::{Answers, Table};
use fastrand::Rng;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tidbench_heap::{Meter, release_quarantined};
use tidstore::subject::About;

/// After this a search for races starts nothing new.
pub(crate) const BUDGET: Duration = Duration::from_secs(3);

pub(crate) struct Probe {
    candidate: Candidate,
    seed: u64,
    started: Instant,
    cut_short: AtomicBool,
    meter: Mutex<Option<Meter>>,
    conclusion: Sender<Outcome<String>>,
    pub(crate) answers: Answers,
}

impl Probe {
    pub(crate) fn new(
        candidate: Candidate,
        seed: u64,
        meter: Option<Meter>,
        conclusion: Sender<Outcome<String>>,
    ) -> Self {
        Self {
            candidate,
            seed,
            started: Instant::now(),
            cut_short: AtomicBool::new(false),
            meter: Mutex::new(meter),
            conclusion,
            answers: Answers::default(),
        }
    }

    pub(crate) fn about(&self) -> &About {
        &self.candidate.about
    }

    /// Whether the rules are those of `tidbench.h`.
    pub(crate) fn is_plugin(&self) -> bool {
        self.candidate.interface == Interface::Header
    }

    /// Whether own slots are more than the harness's own use of `get` and `set`.
    pub(crate) fn has_own_call(&self) -> bool {
        !(self.is_plugin() && self.about().own_by_id)
    }

    /// Whether the table has said that a new thread may find a dead one's value.
    pub(crate) fn may_inherit(&self) -> bool {
        !self.is_plugin() && !self.about().own_by_id
    }

    pub(crate) fn needs_ids(&self) -> Outcome {
        needs(self.about().by_id, "the table has no access by id")
    }

    pub(crate) fn table(&self) -> Table<'_> {
        Table::new((self.candidate.make)(Purpose::ById), &self.answers)
    }

    pub(crate) fn own_table(&self) -> Table<'_> {
        Table::new((self.candidate.make)(Purpose::OwnSlots), &self.answers)
    }

    pub(crate) fn rng(&self) -> Rng {
        Rng::with_seed(self.seed)
    }

    pub(crate) fn meter(&self) -> MutexGuard<'_, Option<Meter>> {
        self.meter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the first `share` of the budget is unspent. If not, the result will say so.
    pub(crate) fn within(&self, share: f64) -> bool {
        let in_time = self.started.elapsed() < BUDGET.mul_f64(share);
        if !in_time {
            self.cut_short.store(true, Relaxed);
        }
        in_time
    }

    pub(crate) fn in_time(&self) -> bool {
        self.within(1.0)
    }

    pub(crate) fn was_cut_short(&self) -> bool {
        self.cut_short.load(Relaxed)
    }

    /// Ends the hazard from any thread, even if its own is stuck. The first conclusion counts.
    pub(crate) fn conclude(&self, outcome: Outcome<String>) {
        // Nobody listens after the first.
        let _ = self.conclusion.send(outcome);
    }
}

/// Finds writes to memory that was freed since the last call. No table may be in use.
pub(crate) fn audit_freed_memory() -> Outcome {
    release_quarantined().map_err(|write| {
        Finding::Wrong(format!(
            "the table wrote to byte {} of a block that it had freed",
            write.offset
        ))
    })
}
