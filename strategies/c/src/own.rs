//! The own slots of a C table.
//!
//! A slot that holds a value outlives its thread, for a final visit. One that is null when its thread
//! exits goes to the next thread that gets the same area.

use crate::static_tls::BaseDistance;
use std::alloc::Layout;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use tidstore::{Id, Table, Uncached};
use tidstore_adaptive::Adaptive;
use tidstore_base::{Cache, Column, Shape, thread};

/// In place of a thread's id: the slot has no holder yet, or its holder's exit hook has run.
const NOBODY: Id = Id::MAX;
/// Added to a thread's id, this is the key of a slot that it makes after it has handed on its area.
const AFTER_EXIT: Id = 1 << 63;

const LATEST: Shape = Shape::of(Layout::new::<AtomicPtr<OwnSlot>>());

#[repr(C)]
struct OwnSlot {
    /// It comes first, so that the cache gives its address with no addition.
    value: AtomicPtr<c_void>,
    holder: AtomicU64,
}

impl OwnSlot {
    fn held_by(holder: Id) -> Self {
        Self { value: AtomicPtr::default(), holder: holder.into() }
    }
}

pub(crate) struct OwnSlots {
    distance: BaseDistance,
    cache: Cache,
    /// For each area, the slot that its holders used last, or null.
    latest: Column,
    /// Every slot, under the id of the thread that made it.
    all: Table<OwnSlot, Uncached<Adaptive>>,
}

impl OwnSlots {
    pub(crate) fn new() -> Self {
        Self {
            distance: BaseDistance::measure(),
            cache: Cache::new(),
            latest: Column::new(),
            all: Table::new(),
        }
    }

    /// The calling thread's slot, if the fast path finds it.
    #[inline(always)]
    pub(crate) fn get_quickly(&self) -> Option<&AtomicPtr<c_void>> {
        // SAFETY: that is the thread's base, and the cache holds only slots of `all`, which stay.
        unsafe { self.cache.get_at(self.distance.base()).map(|slot| slot.cast().as_ref()) }
    }

    /// The calling thread's slot, or `None` if there is no memory. `on_first_use` runs if the thread did
    /// not hold it before.
    pub(crate) fn get(&self, on_first_use: impl FnOnce()) -> Option<&AtomicPtr<c_void>> {
        let caller = tidstore::thread::id();
        if thread::has_exited() {
            return self.get_after_exit(caller);
        }
        // The value is read before the holder, in case a signal handler takes and fills the slot between.
        let is_ours_to_take = |slot: &&OwnSlot| {
            slot.value.load(Acquire).is_null() || slot.holder.load(Relaxed) == caller
        };
        let slot = match self.latest_slot().filter(is_ours_to_take) {
            Some(slot) => slot,
            None => {
                let latest = self.latest()?;
                let slot = self.all.own(|| OwnSlot::held_by(NOBODY)).ok()?;
                latest.store(ptr::from_ref(slot).cast_mut(), Relaxed);
                slot
            }
        };
        if slot.holder.swap(caller, Relaxed) != caller {
            on_first_use();
        }
        self.cache.set(NonNull::from(slot).cast());
        Some(&slot.value)
    }

    /// A slot for a thread that has handed on its area, and so must keep off any that may be reused.
    fn get_after_exit(&self, caller: Id) -> Option<&AtomicPtr<c_void>> {
        let is_kept = |slot: &&OwnSlot| {
            !slot.value.load(Acquire).is_null() && slot.holder.load(Relaxed) == caller
        };
        let slot =
            self.all.get(caller + AFTER_EXIT).or_else(|| self.all.get(caller).filter(is_kept));
        let slot = slot.or_else(|| {
            self.all.get_or_create(caller + AFTER_EXIT, || OwnSlot::held_by(caller)).ok()
        })?;
        Some(&slot.value)
    }

    fn latest(&self) -> Option<&AtomicPtr<OwnSlot>> {
        // SAFETY: the column has this one shape, and its values start as zeros, which is a null pointer.
        unsafe { Some(&*LATEST.value(self.latest.own(LATEST).ok()?).cast()) }
    }

    fn latest_slot(&self) -> Option<&OwnSlot> {
        // SAFETY: it is null or a slot of `all`, which stays.
        unsafe { self.latest()?.load(Relaxed).as_ref() }
    }

    /// Empties the exiting thread's slot and lets go of it. Returns what it held.
    pub(crate) fn vacate(&self) -> Option<NonNull<c_void>> {
        let slot = self.latest_slot()?;
        let value = slot.value.swap(ptr::null_mut(), Acquire);
        slot.holder.store(NOBODY, Relaxed);
        // If a later hook uses the slot again, it must count as a first use.
        thread::forget_cached();
        NonNull::new(value)
    }

    /// Gives `each` every value that is not null, with the id of the thread that stored it.
    pub(crate) fn for_each(&self, mut each: impl FnMut(Id, NonNull<c_void>)) {
        self.all.for_each(|_, slot| {
            if let Some(value) = NonNull::new(slot.value.load(Acquire)) {
                tidstore_base::sanitizer::acquire(&slot.value);
                each(slot.holder.load(Relaxed), value);
            }
        });
    }
}
