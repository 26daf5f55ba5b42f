//! The one trait that a table design implements.

use crate::raw::Value;
use crate::{Id, Refusal};

/// A concurrent index from ids to values that it does not own. [`crate::Table`] does the rest.
///
/// # Safety
///
/// [`crate::Table`] dereferences and frees what these methods return, so:
///
/// - An id holds at most one value, from the `publish` that returns it first until `remove`. No
///   method returns any other value for that id.
/// - Publishing a value happens before any method returns it (release and acquire, or a lock).
/// - If `publish` returns an error or another value, or panics, no method ever returns `value`.
/// - `visit` gives no id twice, and `default` is empty.
pub unsafe trait Strategy: Default + Send + Sync + 'static {
    /// The name in commands and results.
    const NAME: &'static str;
    /// The design, in a line.
    const ABOUT: &'static str;
    /// The largest id that `publish` is called with. The table refuses larger ones.
    const MAX_ID: Id = Id::MAX;
    /// Whether each thread caches the address of its own value. That makes [`crate::Table::own`] as
    /// fast for any id as an array is, for a page of memory in each running thread.
    const CACHE_OWN: bool = false;

    /// The value of `id`, which may be any id at all.
    fn get(&self, id: Id) -> Option<Value>;

    /// Stores `value` unless `id` has one, and returns the one that it now has.
    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal>;

    /// Forgets and returns the value of `id`, which may be any id at all.
    ///
    /// # Safety
    ///
    /// No `visit`, and no other call with this id, may overlap this one.
    unsafe fn remove(&self, id: Id) -> Option<Value>;

    /// Gives `each` every value that is stored throughout the call. `each` may call `get`,
    /// `publish` and `visit`.
    fn visit(&self, each: impl FnMut(Id, Value));
}

/// `S` without the cache of own values, which saves a page of memory in each running thread.
#[derive(Default)]
pub struct Uncached<S>(S);

// SAFETY: every call goes to `S`.
unsafe impl<S: Strategy> Strategy for Uncached<S> {
    const NAME: &'static str = S::NAME;
    const ABOUT: &'static str = S::ABOUT;
    const MAX_ID: Id = S::MAX_ID;

    #[inline(always)]
    fn get(&self, id: Id) -> Option<Value> {
        self.0.get(id)
    }

    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        self.0.publish(id, value)
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.remove(id) }
    }

    fn visit(&self, each: impl FnMut(Id, Value)) {
        self.0.visit(each);
    }
}
