//! The own slots of a C table.
//!
//! A slot that holds a value outlives its thread, for a final visit. One that is null when its thread
//! exits goes to the next thread that gets the same area.

use crate::static_tls::BaseDistance;
use std::alloc::Layout;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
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
        let latest = self.latest()?;
        // SAFETY: it is null or a slot of `all`, which stays.
        let last_used = unsafe { latest.load(Relaxed).as_ref() };
        // The value is read before the holder, in case a signal handler takes and fills the slot between.
        let is_empty = last_used.is_some_and(|slot| slot.value.load(Acquire).is_null());
        let slot = match last_used.filter(|slot| slot.holder.load(Relaxed) == caller) {
            Some(ours) => ours,
            None => match self.filled_before_exit(caller).or(last_used.filter(|_| is_empty)) {
                Some(slot) => slot,
                None => {
                    let new = self.create(caller)?;
                    latest.store(ptr::from_ref(new).cast_mut(), Relaxed);
                    new
                }
            },
        };
        // Release pairs with the acquire in `for_each`.
        if slot.holder.swap(caller, Release) != caller {
            on_first_use();
        }
        self.cache.reserve();
        self.cache.set(NonNull::from(slot).cast());
        Some(&slot.value)
    }

    /// The slot that the caller filled before it handed on its area. This search is slow, but it is needed
    /// only when a late call finds that another thread has taken that area meanwhile.
    fn filled_before_exit(&self, caller: Id) -> Option<&OwnSlot> {
        let mut found = None;
        if thread::has_exited() {
            self.all.for_each(|_, slot| {
                if !slot.value.load(Acquire).is_null() && slot.holder.load(Relaxed) == caller {
                    found = Some(slot);
                }
            });
        }
        found
    }

    fn create(&self, caller: Id) -> Option<&OwnSlot> {
        let new = || OwnSlot { value: AtomicPtr::default(), holder: NOBODY.into() };
        match thread::has_exited() {
            true => self.all.get_or_create(caller + AFTER_EXIT, new).ok(),
            false => self.all.own(new).ok(),
        }
    }

    fn latest(&self) -> Option<&AtomicPtr<OwnSlot>> {
        // SAFETY: the column has this one shape, and its values start as zeros, which is a null pointer.
        unsafe { Some(&*LATEST.value(self.latest.own(LATEST).ok()?).cast()) }
    }

    /// Empties the slot that the exiting thread's area used last. Returns its holder and what it held.
    pub(crate) fn vacate(&self) -> Option<(Id, NonNull<c_void>)> {
        // SAFETY: it is null or a slot of `all`, which stays.
        let slot = unsafe { self.latest()?.load(Relaxed).as_ref() }?;
        let value = slot.value.swap(ptr::null_mut(), Acquire);
        let holder = slot.holder.swap(NOBODY, Relaxed);
        // If a later hook uses the slot again, it must count as a first use.
        thread::forget_cached();
        Some((holder, NonNull::new(value)?))
    }

    /// Gives `each` every value that is not null, with the id of the thread that stored it.
    pub(crate) fn for_each(&self, mut each: impl FnMut(Id, NonNull<c_void>)) {
        self.all.for_each(|_, slot| {
            let holder = slot.holder.load(Acquire);
            let value = NonNull::new(slot.value.load(Acquire));
            // If the slot changed hands meanwhile it was null for a time, so the visit may leave it out.
            if let Some(value) = value.filter(|_| slot.holder.load(Acquire) == holder) {
                tidstore_base::sanitizer::acquire(&slot.value);
                each(holder, value);
            }
        });
    }
}
