//! Giving each table an offset, and taking it back for another when the table is dropped.

use crate::area::{CHUNK, END, NEAR};
use crate::error::OutOfMemory;
use crate::recycler::{Item, Recycler, SHELVES};
use crate::slot::{Slot, SlotList};
use std::alloc::Layout;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// The smallest and the largest slot. Those between are powers of two.
pub(crate) const SMALLEST_SLOT: usize = 16;
pub(crate) const LARGEST_SLOT: usize = 128;

/// Offsets that the fast path reaches have the first shelves, and the others the same number after.
const FAR_SHELVES: usize = SHELVES / 2;
const CACHE_SHELF: usize = FAR_SHELVES - 1;
const _: () = assert!(SMALLEST_SLOT << (CACHE_SHELF - 1) == LARGEST_SLOT);

static IDLE: Recycler<Lease> = Recycler::new();
/// The first chunk is never given out, so it is empty in every area.
static NEXT_CHUNK: AtomicUsize = AtomicUsize::new(CHUNK);

/// What an offset is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// A column, whose slots have this size and whose values this layout.
    Column {
        slot_bytes: usize,
        value: Layout,
    },
    Cache,
}

/// An offset, and what its holder keeps with it.
pub(crate) struct Lease {
    pub(crate) offset: usize,
    /// Set before the lease is shared.
    pub(crate) purpose: Cell<Purpose>,
    /// For a column: the slots in use. While the lease is idle, its slot is all zeros in every area.
    pub(crate) slots: SlotList,
    /// For a cache: the last ticket that was issued for this offset.
    pub(crate) last_ticket: AtomicUsize,
}

#[inline]
fn take(purpose: Purpose) -> Result<&'static Item<Lease>, OutOfMemory> {
    let (shelf, slot_bytes) = match purpose {
        Purpose::Column { slot_bytes, .. } => {
            ((slot_bytes / SMALLEST_SLOT).ilog2() as usize, slot_bytes)
        }
        Purpose::Cache => (CACHE_SHELF, SMALLEST_SLOT),
    };
    let mut shelves = IDLE.enter()?;
    loop {
        if let Some(lease) = shelves.take(shelf).or_else(|| shelves.take(FAR_SHELVES + shelf)) {
            lease.purpose.set(purpose);
            return Ok(lease);
        }
        let advance = |chunk| (chunk < END).then_some(chunk + CHUNK);
        let chunk = NEXT_CHUNK.fetch_update(Relaxed, Relaxed, advance).map_err(|_| OutOfMemory)?;
        for offset in (chunk..chunk + CHUNK).step_by(slot_bytes).rev() {
            let lease = Lease {
                offset,
                purpose: purpose.into(),
                slots: SlotList::default(),
                last_ticket: offset.into(),
            };
            shelves.add(if offset < NEAR { shelf } else { FAR_SHELVES + shelf }, lease)?;
        }
    }
}

/// A table's lease, which it takes on first use so that an empty table can be a constant.
pub(crate) struct LazyLease(AtomicPtr<Item<Lease>>);

impl LazyLease {
    pub(crate) const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&Lease> {
        // SAFETY: items are never freed. Acquire pairs with the release in `take`, so the last holder's
        // clearing of our slot happens before we read it.
        unsafe { self.0.load(Acquire).as_ref() }.map(|item| &**item)
    }

    /// Takes a lease. Returns `None` if another thread, or a signal handler, took one first.
    ///
    /// `own_slot` may give the calling thread's slot at the lease's offset. That is then listed before
    /// anyone can see the lease, which saves a short-lived table two atomic operations.
    #[inline]
    pub(crate) fn take(
        &self,
        purpose: Purpose,
        own_slot: impl FnOnce(usize) -> Option<Slot>,
    ) -> Result<Option<&Lease>, OutOfMemory> {
        let ours = take(purpose)?;
        if let Some(slot) = own_slot(ours.offset) {
            ours.slots.start_with(slot);
        }
        let address = (ours as *const Item<Lease>).cast_mut();
        crate::sanitizer::release(address);
        if self.0.compare_exchange(ptr::null_mut(), address, AcqRel, Acquire).is_ok() {
            return Ok(Some(ours));
        }
        ours.slots.take().for_each(Slot::unlist);
        // SAFETY: we took it just now, nobody has seen it, and its slots are zeros again.
        unsafe { ours.give_back() };
        Ok(None)
    }

    /// Tells ThreadSanitizer what the acquire in `get` orders.
    #[inline]
    pub(crate) fn tell_sanitizer(&self) {
        crate::sanitizer::acquire(self.0.load(Relaxed));
    }

    /// # Safety
    ///
    /// The lease is as its next holder expects: see the fields of [`Lease`].
    #[inline]
    pub(crate) unsafe fn give_back(&mut self) {
        // SAFETY: items are never freed, and this one is ours to give.
        unsafe {
            if let Some(item) = std::mem::replace(self.0.get_mut(), ptr::null_mut()).as_ref() {
                item.give_back();
            }
        }
    }
}
