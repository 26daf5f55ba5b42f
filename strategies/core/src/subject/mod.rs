//! The closure form of a table, through which it is measured and checked.
//!
//! Every [`Strategy`] has this form already, as [`Plain`]. Implement it directly only for a table
//! that needs guards or owns its values, as published maps and C tables do.

pub mod thread;

use crate::{Id, Refusal, Strategy, Table};
use std::marker::PhantomData;
use std::sync::Arc;

/// The static thread-local storage that tidstore's own tables add to each thread.
pub const THREAD_BYTES: usize = tidstore_base::thread::BYTES + size_of::<Id>();

/// What may be stored in a subject's tables.
pub trait Payload: Default + Send + Sync + 'static {}

impl<T: Default + Send + Sync + 'static> Payload for T {}

/// A subject's name, and what it claims to support. It is measured and checked only on those claims.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct About {
    /// The name in commands and results.
    pub name: String,
    /// The design, in a line.
    pub design: String,
    /// Values can be found and created by id, and a visit gives their true ids.
    pub by_id: bool,
    /// A thread's own slot is the slot of [`thread::id`]. Otherwise the table tells threads
    /// apart by itself, and may give a new thread a dead one's value.
    pub own_by_id: bool,
    /// Values can be visited.
    pub visit: bool,
    /// Values can be removed.
    pub remove: bool,
    /// Values keep their address.
    pub stable: bool,
    /// An initialiser or a visitor may use the table.
    pub reentrant: bool,
    /// Racing creators of one id agree on one value.
    pub racing_creation: bool,
    /// It has no way to refuse, and builds an entry for every id up to the largest it is given.
    pub fills_gaps: bool,
    /// Static thread-local storage that its own slots use, which no meter sees.
    pub bytes_per_thread: usize,
}

impl About {
    /// A subject that can do all that a [`Table`] can.
    pub fn new(name: &str, design: &str) -> Self {
        Self {
            name: name.into(),
            design: design.into(),
            by_id: true,
            own_by_id: true,
            visit: true,
            remove: true,
            stable: true,
            reentrant: true,
            racing_creation: true,
            fills_gaps: false,
            bytes_per_thread: 0,
        }
    }
}

/// A kind of table.
pub trait Subject: Send + Sync + 'static {
    /// Its table, as it comes.
    type Store<T: Payload>: Store<T>;
    /// Its table, set up as its documentation advises for threads that each write their own slot.
    type OwnStore<T: Payload>: Store<T>;

    /// Its name and claims.
    fn about(&self) -> About;

    /// An empty table that will get at most `ids` ids. Only a floor may make use of that number.
    fn store<T: Payload>(&self, ids: usize) -> Self::Store<T>;

    /// The same, for own slots.
    fn own_store<T: Payload>(&self, ids: usize) -> Self::OwnStore<T>;
}

/// One table. A method that the subject's [`About`] does not claim is never called.
pub trait Store<T>: Send + Sync + 'static {
    /// Applies `then` to the value of `id`, if there is one.
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R>;

    /// Applies `then` to the value of `id`, made by `init` if there is none.
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal>;

    /// Applies `then` to the calling thread's value, made by `init` if there is none.
    #[inline(always)]
    fn with_own<R>(
        &self,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.with_or_create(thread::id(), init, then)
    }

    /// Visits every value that is there throughout the call.
    fn for_each(&self, each: impl FnMut(Id, &T));

    /// Drops the value of `id`, now or later, and says whether there was one.
    ///
    /// # Safety
    ///
    /// As for [`Table::take_shared`].
    unsafe fn remove(&self, id: Id) -> bool;

    /// Puts `value` in the place of the one that `id` has. A table that can do so in one step overrides this.
    ///
    /// # Safety
    ///
    /// As for [`Self::remove`].
    #[inline]
    unsafe fn replace(&self, id: Id, value: T) -> Result<(), Refusal> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.remove(id) };
        self.with_or_create(id, || value, |_| ())
    }
}

impl<S: Subject> Subject for Arc<S> {
    type Store<T: Payload> = S::Store<T>;
    type OwnStore<T: Payload> = S::OwnStore<T>;

    fn about(&self) -> About {
        S::about(self)
    }

    fn store<T: Payload>(&self, ids: usize) -> S::Store<T> {
        S::store(self, ids)
    }

    fn own_store<T: Payload>(&self, ids: usize) -> S::OwnStore<T> {
        S::own_store(self, ids)
    }
}

/// The subject whose tables are [`Table`]s on the strategy `S`.
#[derive(Default)]
pub struct Plain<S>(PhantomData<S>);

impl<S: Strategy> Subject for Plain<S> {
    type Store<T: Payload> = Table<T, S>;
    type OwnStore<T: Payload> = Table<T, S>;

    fn about(&self) -> About {
        About { bytes_per_thread: THREAD_BYTES, ..About::new(S::NAME, S::ABOUT) }
    }

    fn store<T: Payload>(&self, _ids: usize) -> Table<T, S> {
        Table::new()
    }

    fn own_store<T: Payload>(&self, _ids: usize) -> Table<T, S> {
        Table::new()
    }
}

impl<T: Payload, S: Strategy> Store<T> for Table<T, S> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.get(id).map(then)
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.get_or_create(id, init).map(then)
    }

    #[inline(always)]
    fn with_own<R>(
        &self,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.own_by::<thread::Assigned>(init).map(then)
    }

    #[inline(always)]
    fn for_each(&self, each: impl FnMut(Id, &T)) {
        Table::for_each(self, each);
    }

    unsafe fn remove(&self, id: Id) -> bool {
        // SAFETY: the caller makes the same promise.
        unsafe { self.take_shared(id) }.is_some()
    }
}
