//! The calls that every table is reduced to.

use super::mark::Mark;
use std::sync::Arc;
use tidstore::Id;

/// What a table is made for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    ById,
    OwnSlots,
}

/// Makes an empty table.
pub(crate) type Factory = Arc<dyn Fn(Purpose) -> Box<dyn Calls> + Send + Sync>;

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
pub(crate) trait Calls: Send + Sync {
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
