//! Owned values on top of a plug-in's table.

use crate::own::OwnValues;
use crate::raw::RawTable;
use crate::value::{self, CONTENDED, PACKED};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal, subject::thread};

/// Enough that threads creating different ids seldom meet.
const STRIPES: usize = 1024;
/// 2^64 over the golden ratio: the high bits of a multiple depend on all of an id's.
const SPREAD: Id = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
#[repr(align(64))]
struct Stripe(Mutex<()>);

/// Locks that keep two `set`s of one id apart. All of a plug-in's tables share them, so they are
/// no part of any table's memory.
#[derive(Clone)]
pub(crate) struct Writers(Arc<[Stripe; STRIPES]>);

impl Default for Writers {
    fn default() -> Self {
        // Built on the heap, as the array could overflow the caller's stack.
        let stripes = Arc::<[_]>::from_iter((0..STRIPES).map(|_| Stripe::default()));
        Self(stripes.try_into().ok().expect("there are that many"))
    }
}

impl Writers {
    #[inline]
    fn lock(&self, id: Id) -> MutexGuard<'_, ()> {
        let stripe = (id.wrapping_mul(SPREAD) >> (Id::BITS - STRIPES.ilog2())) as usize;
        self.0[stripe].0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A plug-in's table that owns its values. It trusts the plug-in to give back what it was given.
pub struct PluginStore<T> {
    table: RawTable,
    own: OwnValues<T>,
    writers: Writers,
    values: PhantomData<T>,
}

impl<T> PluginStore<T> {
    pub(crate) fn new(table: RawTable, writers: Writers) -> Self {
        Self { table, own: OwnValues::new(), writers, values: PhantomData }
    }

    #[inline(always)]
    fn get(&self, id: Id) -> Option<NonNull<T>> {
        NonNull::new(self.table.get(id).cast())
    }

    #[inline(always)]
    fn lend(&self, value: NonNull<T>) -> &T {
        // SAFETY: the table holds only our values. They are freed with the store, or by a caller
        // who promises that nobody is using them.
        unsafe { value.as_ref() }
    }

    #[inline(never)]
    fn create(
        &self,
        id: Id,
        align: usize,
        init: impl FnOnce() -> T,
    ) -> Result<NonNull<T>, Refusal> {
        let ours = value::place(init(), align)?;
        let writer = self.writers.lock(id);
        let earlier = self.get(id);
        // SAFETY: we hold the lock of `id`.
        if earlier.is_none() && unsafe { self.table.set(id, ours.as_ptr().cast()) } {
            return Ok(ours);
        }
        drop(writer);
        // SAFETY: the table did not take it.
        unsafe { value::discard(ours) };
        earlier.ok_or(Refusal::Declined(id))
    }

    #[inline(always)]
    fn get_own(&self) -> Option<NonNull<T>> {
        if !self.table.has_own() {
            return self.get(thread::id());
        }
        // SAFETY: the slot is this thread's, and was valid when the table gave it just now.
        NonNull::new(unsafe { self.table.own()?.as_ref() }.load(Relaxed).cast())
    }

    #[cold]
    #[inline(never)]
    fn create_own(&self, init: impl FnOnce() -> T) -> Result<NonNull<T>, Refusal> {
        let id = thread::id();
        if !self.table.has_own() {
            return self.create(id, CONTENDED, init);
        }
        let value = init();
        // SAFETY: as in `get_own`.
        let slot = unsafe { self.table.own().ok_or(Refusal::Declined(id))?.as_ref() };
        match NonNull::new(slot.load(Relaxed)) {
            Some(made_by_init) => Ok(made_by_init.cast()),
            None => {
                self.own.add(id, value).inspect(|ours| slot.store(ours.as_ptr().cast(), Release))
            }
        }
    }

    /// Visits what `each` shows, less the own values at the addresses `skipped`.
    #[inline]
    fn each_except(&self, mut skipped: Vec<usize>, mut each: impl FnMut(Id, NonNull<T>)) {
        skipped.sort_unstable();
        self.table.each(|id, value| match NonNull::new(value.cast()) {
            Some(found) if skipped.binary_search(&value.addr()).is_err() => each(id, found),
            _ => {}
        });
    }
}

impl<T: Payload> Store<T> for PluginStore<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.get(id).map(|value| then(self.lend(value)))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let value = match self.get(id) {
            Some(value) => value,
            None => self.create(id, PACKED, init)?,
        };
        Ok(then(self.lend(value)))
    }

    #[inline(always)]
    fn with_own<R>(
        &self,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let value = match self.get_own() {
            Some(value) => value,
            None => self.create_own(init)?,
        };
        Ok(then(self.lend(value)))
    }

    #[inline]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        let own = self.own.iter().inspect(|&(id, value)| each(id, value));
        let visited = own.map(|(_, value)| ptr::from_ref(value).addr()).collect();
        self.each_except(visited, |id, value| each(id, self.lend(value)));
    }

    unsafe fn remove(&self, id: Id) -> bool {
        let Some(value) = self.get(id).filter(|&value| !self.own.contains(value)) else {
            return false;
        };
        // SAFETY: the caller excludes every other call for this id, and every use of its value.
        unsafe { self.table.set(id, ptr::null_mut()).then(|| value::discard(value)).is_some() }
    }

    unsafe fn replace(&self, id: Id, value: T) -> Result<(), Refusal> {
        let old = self.get(id).filter(|&old| !self.own.contains(old));
        let new = value::place(value, PACKED)?;
        // SAFETY: as in `remove`. The value that is discarded is the one that the table does not hold.
        unsafe {
            let is_stored = self.table.set(id, new.as_ptr().cast());
            if is_stored { old } else { Some(new) }.into_iter().for_each(|it| value::discard(it));
            is_stored.then_some(()).ok_or(Refusal::Declined(id))
        }
    }
}

impl<T> Drop for PluginStore<T> {
    fn drop(&mut self) {
        let own = self.own.iter().map(|(_, value)| ptr::from_ref(value).addr()).collect();
        // SAFETY: `create` placed each, and it is visited once. The table never follows a pointer.
        self.each_except(own, |_, value| unsafe { value::discard(value) });
    }
}
