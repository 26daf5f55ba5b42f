//! The safe face of every strategy.

use crate::ids::{Ids, Unique};
use crate::raw::Value;
use crate::thread::NO_ID;
use crate::{Id, Refusal, Strategy};
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::{fmt, mem};
use tidstore_base::Cache;
use tidstore_base::values::{self, Placement};

/// One value per id. Values keep their address, and outlive the thread that made them. `I` says which id
/// is a thread's own, and so whether the table grows with every thread that ever ran.
///
/// Threads share a table only if they can share its values:
///
/// ```compile_fail,E0277
/// fn share<S: tidstore::Strategy>(table: &tidstore::Table<std::cell::Cell<u8>, S>) {
///     std::thread::scope(|scope| drop(scope.spawn(|| table.get(0).is_some())));
/// }
/// ```
///
/// and a table never passes for one of shorter-lived values, which could then be put into it:
///
/// ```compile_fail
/// use tidstore::{Strategy, Table};
/// fn shorten<'a, S: Strategy>(table: &'a Table<&'static str, S>) -> &'a Table<&'a str, S> {
///     table
/// }
/// ```
pub struct Table<T, S: Strategy, I: Ids = Unique> {
    strategy: S,
    cache: Cache,
    values: PhantomData<*mut T>,
    ids: PhantomData<fn() -> I>,
}

// SAFETY: the table owns its values, so moving it moves them.
unsafe impl<T: Send, S: Strategy, I: Ids> Send for Table<T, S, I> {}
// SAFETY: a shared table shares its values, and lets one thread make what another drops.
unsafe impl<T: Send + Sync, S: Strategy, I: Ids> Sync for Table<T, S, I> {}

impl<T, S: Strategy> Table<T, S> {
    /// An empty table.
    pub fn new() -> Self {
        Self::with_ids()
    }

    /// A table on a strategy that was built in a constant, for a `static`.
    ///
    /// # Safety
    ///
    /// `strategy` is empty.
    pub const unsafe fn on(strategy: S) -> Self {
        // SAFETY: the caller makes the same promise.
        unsafe { Self::with_ids_on(strategy) }
    }
}

impl<T, S: Strategy, I: Ids> Table<T, S, I> {
    /// An empty table whose own slots follow the policy `I`.
    pub fn with_ids() -> Self {
        // SAFETY: a default strategy is empty.
        unsafe { Self::with_ids_on(S::default()) }
    }

    /// [`Table::on`] for any policy.
    ///
    /// # Safety
    ///
    /// `strategy` is empty.
    pub const unsafe fn with_ids_on(strategy: S) -> Self {
        Self { strategy, cache: Cache::new(), values: PhantomData, ids: PhantomData }
    }

    /// The value of `id`, from any thread.
    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.strategy.get(id).map(|value| self.lend(value))
    }

    /// The value of `id`, made by `init` if there is none. It may lie beside other ids' values.
    ///
    /// Racing callers may each run `init`; one value is published and the others are dropped.
    /// `init` may panic, or use this table.
    #[inline]
    pub fn get_or_create(&self, id: Id, init: impl FnOnce() -> T) -> Result<&T, Refusal> {
        match self.get(id) {
            Some(value) => Ok(value),
            None => self.create(id, Placement::Packed, init).map(|value| self.lend(value)),
        }
    }

    /// The calling thread's value, if it has one.
    #[inline(always)]
    pub fn get_own(&self) -> Option<&T> {
        self.find_own::<I>()
            .or_else(|| self.find_own_slowly(I::known()?))
            .map(|value| self.lend(value))
    }

    /// The calling thread's value, made by `init` if there is none. A value made here shares no
    /// cache line with another running thread's.
    #[inline(always)]
    pub fn own(&self, init: impl FnOnce() -> T) -> Result<&T, Refusal> {
        self.own_by::<I>(init)
    }

    /// [`Table::own`] under the policy `J`.
    #[inline(always)]
    pub(crate) fn own_by<J: Ids>(&self, init: impl FnOnce() -> T) -> Result<&T, Refusal> {
        match self.find_own::<J>() {
            Some(value) => Ok(self.lend(value)),
            None => self.create_own::<J>(init),
        }
    }

    /// The fast path. It may miss a value that `find_own_slowly` finds.
    #[inline(always)]
    fn find_own<J: Ids>(&self) -> Option<Value> {
        if S::CACHE_OWN {
            return self.cache.get().map(Value::new);
        }
        let id = J::hint();
        // Testing the id last lets the compiler drop the test wherever the strategy has already
        // bounded the id.
        self.strategy.get(id).filter(|_| id != NO_ID)
    }

    #[cold]
    fn find_own_slowly(&self, id: Id) -> Option<Value> {
        let value = self.strategy.get(id)?;
        if S::CACHE_OWN {
            self.cache.set(value.as_ptr());
        }
        Some(value)
    }

    #[cold]
    #[inline(never)]
    fn create_own<J: Ids>(&self, init: impl FnOnce() -> T) -> Result<&T, Refusal> {
        let id = J::current()?;
        if S::CACHE_OWN {
            // Done here, at the thread's first call, so that no later read takes memory.
            self.cache.reserve();
        }
        self.find_own_slowly(id)
            .map_or_else(|| self.create(id, Placement::Apart, init), Ok)
            .map(|value| self.lend(value))
    }

    #[inline]
    fn create(
        &self,
        id: Id,
        placement: Placement,
        init: impl FnOnce() -> T,
    ) -> Result<Value, Refusal> {
        if id > S::MAX_ID {
            return Err(Refusal::PastLimit { id, max: S::MAX_ID });
        }
        let ours = Value::new(values::store(init(), placement)?.cast());
        match self.strategy.publish(id, ours) {
            // A new `Ok` is faster than passing this one on: copying it would stall until the
            // separate stores that built it had finished.
            Ok(winner) if winner == ours => Ok(ours),
            lost => {
                // SAFETY: it was stored as a `T` just now, and nobody else has seen it.
                drop(unsafe { take_out::<T>(ours) });
                lost
            }
        }
    }

    /// Creates a value for each of `ids` that has none. A refusal keeps those made before it.
    pub fn fill(
        &self,
        ids: impl IntoIterator<Item = Id>,
        mut init: impl FnMut(Id) -> T,
    ) -> Result<(), Refusal> {
        ids.into_iter().try_for_each(|id| self.get_or_create(id, || init(id)).map(drop))
    }

    /// Visits, once each and in no set order, every value that is there throughout the call.
    /// Other threads, and `each` itself, may create values meanwhile.
    #[inline]
    pub fn for_each<'a>(&'a self, mut each: impl FnMut(Id, &'a T)) {
        self.strategy.visit(|id, value| each(id, self.lend(value)));
    }

    /// Takes the value of `id` out.
    pub fn take(&mut self, id: Id) -> Option<T> {
        // SAFETY: `&mut self` excludes every other call and reference.
        unsafe { self.take_shared(id) }
    }

    /// Takes the value of `id` out of a shared table, to free an exited thread's data. It may wait
    /// for another call to finish, so it is not for signal handlers.
    ///
    /// # Safety
    ///
    /// Nobody else is using that value: no reference to it is alive, and no call that could return
    /// one (a visit, or any call for this id) overlaps this one. Calls for other ids may.
    pub unsafe fn take_shared(&self, id: Id) -> Option<T> {
        // SAFETY: the caller excludes the calls that `remove` forbids.
        let value = unsafe { self.strategy.remove(id) }?;
        self.cache.forget_all();
        // SAFETY: it is a `T` that only we can reach now.
        Some(unsafe { take_out(value) })
    }

    /// Takes every value out, in no set order, and frees the table's memory.
    pub fn drain(&mut self) -> impl Iterator<Item = (Id, T)> + use<T, S, I> {
        self.cache.forget_all();
        let mut all = Vec::new();
        // SAFETY: each is a `T`, is visited once, and leaves the table with the old strategy.
        mem::take(&mut self.strategy).visit(|id, value| all.push((id, unsafe { take_out(value) })));
        all.into_iter()
    }

    #[inline(always)]
    fn lend(&self, value: Value) -> &T {
        // SAFETY: the strategy holds only what `create` stored as a `T`. It is freed only through
        // `&mut self`, or by a caller who promises that no reference is alive.
        unsafe { value.as_ptr().cast().as_ref() }
    }
}

/// # Safety
///
/// `value` was stored as a `T` by [`Table::create`], and is not used again.
unsafe fn take_out<T>(value: Value) -> T {
    // SAFETY: the caller makes the same promise.
    unsafe { values::take(value.as_ptr().cast()) }
}

impl<T, S: Strategy, I: Ids> Drop for Table<T, S, I> {
    fn drop(&mut self) {
        // A visit cannot be resumed, so a value's panic is held back until all have been dropped.
        let mut first_panic = None;
        self.strategy.visit(|_, value| {
            // SAFETY: each is a `T`, is visited once, and is never reached through the table again.
            let value = unsafe { take_out::<T>(value) };
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| drop(value))) {
                first_panic.get_or_insert(panic);
            }
        });
        if let Some(panic) = first_panic {
            panic::resume_unwind(panic);
        }
    }
}

impl<T, S: Strategy> Default for Table<T, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug, S: Strategy, I: Ids> fmt::Debug for Table<T, S, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        self.for_each(|id, value| {
            map.entry(&id, value);
        });
        map.finish()
    }
}
