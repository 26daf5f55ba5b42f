//! What a hazard's tables have said, in memory that the hazard's forked processes share.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};
use tidstore::Id;

pub(crate) struct Answers {
    accepted: AtomicBool,
    refused: AtomicBool,
    smallest_refused: AtomicU64,
    /// A call has begun since the watchdog last looked.
    advanced: AtomicBool,
    /// The process that is calling the table.
    process: AtomicI32,
    outside_the_contract: AtomicBool,
}

impl Answers {
    pub(crate) fn shared() -> io::Result<&'static Self> {
        // SAFETY: every field is an atomic, for which zero is valid.
        let answers = unsafe { &*crate::fork::shared_zeros::<Self>()? };
        answers.smallest_refused.store(Id::MAX, Relaxed);
        answers.work_here();
        Ok(answers)
    }

    pub(crate) fn has_accepted(&self) -> bool {
        self.accepted.load(Relaxed)
    }

    pub(crate) fn smallest_refused(&self) -> Option<Id> {
        self.refused.load(Relaxed).then(|| self.smallest_refused.load(Relaxed))
    }

    /// For a hazard that is not about limits.
    pub(crate) fn overlook_refusals(&self) {
        self.refused.store(false, Relaxed);
    }

    /// Notes how a write was answered.
    pub(crate) fn note(&self, id: impl FnOnce() -> Id, is_accepted: bool) {
        if !is_accepted {
            self.refused.store(true, Relaxed);
            self.smallest_refused.fetch_min(id(), Relaxed);
        } else if !self.has_accepted() {
            self.accepted.store(true, Relaxed);
        }
    }

    /// Nearly always only a read, so that racing threads do not contend for it.
    #[inline]
    pub(crate) fn advance(&self) {
        if !self.advanced.load(Relaxed) {
            self.advanced.store(true, Relaxed);
        }
    }

    pub(crate) fn has_advanced(&self) -> bool {
        self.advanced.swap(false, Relaxed)
    }

    pub(crate) fn work_here(&self) {
        self.process.store(std::process::id() as i32, Relaxed);
        self.advance();
    }

    pub(crate) fn process(&self) -> i32 {
        self.process.load(Relaxed)
    }

    /// From now on a hang shows only that the table lacks a property.
    pub(crate) fn leave_the_contract(&self) {
        self.outside_the_contract.store(true, Relaxed);
    }

    pub(crate) fn is_outside_the_contract(&self) -> bool {
        self.outside_the_contract.load(Relaxed)
    }
}
