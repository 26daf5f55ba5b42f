//! One table of any candidate, as hazards call it.

mod mark;
mod raw;
mod search;
mod stored;

pub(crate) use mark::{Mark, or_nothing};
pub(crate) use raw::Raw;
pub(crate) use search::find_words;
pub(crate) use stored::{Stored, on_drop};

use crate::race::in_table;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use tidbench_child::progress;
use tidstore::{Id, subject::thread};

/// What a table holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Held {
    pub(crate) mark: Mark,
    /// Where a thread writes to change it, if the table shows that.
    pub(crate) address: Option<usize>,
}

/// The table said no.
pub(crate) struct Refused;

/// Gives the mark to store. A Rust table calls it as its initialiser.
pub(crate) type Init<'a> = &'a dyn Fn() -> Mark;

/// A candidate's table with its type erased.
pub(crate) trait Access: Send + Sync {
    fn get(&self, id: Id) -> Option<Held>;

    /// A plug-in overwrites; a Rust table keeps the value that it has.
    ///
    /// # Safety
    ///
    /// For a plug-in, no other write to `id` overlaps this one.
    unsafe fn set(&self, id: Id, init: Init) -> Result<Held, Refused>;

    /// # Safety
    ///
    /// As for `set`. For a Rust table, no visit and no other call for `id` overlaps this one.
    unsafe fn clear(&self, id: Id) -> Result<(), Refused>;

    fn each(&self, visitor: &mut dyn FnMut(Id, Mark));

    /// The calling thread's value, from `init` if it has none.
    ///
    /// # Safety
    ///
    /// As for `set`, of the thread's id.
    unsafe fn own(&self, init: Init) -> Result<Held, Refused>;
}

/// What a hazard's tables have said to its writes.
pub(crate) struct Answers {
    accepted: AtomicBool,
    refused: AtomicBool,
    smallest_refused: AtomicU64,
}

impl Default for Answers {
    fn default() -> Self {
        Self { accepted: false.into(), refused: false.into(), smallest_refused: Id::MAX.into() }
    }
}

impl Answers {
    pub(crate) fn has_accepted(&self) -> bool {
        self.accepted.load(Relaxed)
    }

    pub(crate) fn smallest_refused(&self) -> Option<Id> {
        self.refused.load(Relaxed).then(|| self.smallest_refused.load(Relaxed))
    }

    /// For a hazard that is not about limits, where refusals matter only if there was nothing else.
    pub(crate) fn overlook_refusals(&self) {
        self.refused.fetch_and(!self.has_accepted(), Relaxed);
    }

    fn note(&self, id: impl FnOnce() -> Id, answer: Result<Held, Refused>) -> Option<Held> {
        if answer.is_err() {
            self.refused.store(true, Relaxed);
            self.smallest_refused.fetch_min(id(), Relaxed);
        } else if !self.has_accepted() {
            self.accepted.store(true, Relaxed);
        }
        answer.ok()
    }
}

/// A table under test. Every call counts as progress, and `None` from a write is a refusal.
///
/// Hazards keep the rules of [`Access`]. They run only in a child, where any table may corrupt
/// memory, so a slip would cost a false finding and nothing more.
pub(crate) struct Table<'a> {
    access: Box<dyn Access>,
    answers: &'a Answers,
}

impl<'a> Table<'a> {
    pub(crate) fn new(access: Box<dyn Access>, answers: &'a Answers) -> Self {
        Self { access, answers }
    }

    #[inline(always)]
    fn call<R>(&self, call: impl FnOnce(&dyn Access) -> R) -> R {
        progress();
        in_table(|| call(&*self.access))
    }

    pub(crate) fn held(&self, id: Id) -> Option<Held> {
        self.call(|table| table.get(id))
    }

    pub(crate) fn get(&self, id: Id) -> Option<Mark> {
        self.held(id).map(|held| held.mark)
    }

    pub(crate) fn set(&self, id: Id, mark: Mark) -> Option<Held> {
        self.set_with(id, &|| mark)
    }

    pub(crate) fn set_with(&self, id: Id, init: Init) -> Option<Held> {
        // SAFETY: see the type's documentation.
        self.answers.note(|| id, self.call(|table| unsafe { table.set(id, init) }))
    }

    /// False is a refusal.
    pub(crate) fn clear(&self, id: Id) -> bool {
        // SAFETY: see the type's documentation.
        self.call(|table| unsafe { table.clear(id) }).is_ok()
    }

    pub(crate) fn each(&self, mut visitor: impl FnMut(Id, Mark)) {
        self.call(|table| table.each(&mut visitor));
    }

    /// What a visit gives, up to `most` entries and one more, so that an endless one takes no memory.
    pub(crate) fn entries(&self, most: usize) -> Vec<(Id, Mark)> {
        let mut entries = Vec::with_capacity(most + 1);
        self.each(|id, mark| entries.extend((entries.len() <= most).then_some((id, mark))));
        entries
    }

    pub(crate) fn own(&self, mark: Mark) -> Option<Held> {
        self.own_with(&|| mark)
    }

    pub(crate) fn own_with(&self, init: Init) -> Option<Held> {
        // SAFETY: see the type's documentation.
        self.answers.note(thread::id, self.call(|table| unsafe { table.own(init) }))
    }
}
