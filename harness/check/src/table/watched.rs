//! A table whose calls count as progress, and whose refusals are noted.

use super::answers::Answers;
use super::calls::{Calls, Held, Init};
use super::mark::Mark;
use crate::stacks::as_outermost;
use crate::thread_ids;
use std::mem::ManuallyDrop;
use tidstore::Id;

/// A table under test. `None` from a write is a refusal.
///
/// Hazards keep the rules of [`Calls`]. They run only in a child, where any table may corrupt
/// memory, so a slip would cost a false finding and nothing more.
pub(crate) struct Table<'a> {
    calls: ManuallyDrop<Box<dyn Calls>>,
    answers: &'a Answers,
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        self.answers.advance();
        // SAFETY: it is not used again.
        as_outermost(|| unsafe { ManuallyDrop::drop(&mut self.calls) });
    }
}

impl<'a> Table<'a> {
    pub(crate) fn new(create: impl FnOnce() -> Box<dyn Calls>, answers: &'a Answers) -> Self {
        answers.advance();
        Self { calls: ManuallyDrop::new(as_outermost(create)), answers }
    }

    #[inline(always)]
    fn call<R>(&self, call: impl FnOnce(&dyn Calls) -> R) -> R {
        self.answers.advance();
        as_outermost(|| call(&**self.calls))
    }

    fn noted(&self, id: impl FnOnce() -> Id, held: Option<Held>) -> Option<Held> {
        self.answers.note(id, held.is_some());
        held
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
        self.noted(|| id, self.call(|table| unsafe { table.set(id, init) }).ok())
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
        self.noted(thread_ids::id, self.call(|table| unsafe { table.own(init) }).ok())
    }
}
