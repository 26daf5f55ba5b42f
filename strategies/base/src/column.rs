//! Room for one value in each thread's area.

use crate::area::NEAR;
use crate::error::OutOfMemory;
use crate::lease::{LazyLease, Lease, Purpose, LARGEST_SLOT, SMALLEST_SLOT};
use crate::slot::{Slot, Slots};
use crate::thread;
use crate::values::CONTENDED;
use std::alloc::{self, Layout};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The room for a slot's own word, before its value.
const HEADER: usize = 8;
/// A slot of any shape whose contents start here lies in the first chunk, which stays empty.
const NOWHERE: usize = LARGEST_SLOT;

/// Where a slot keeps a value of some layout. `tidstore.hpp` repeats this rule.
#[derive(Clone, Copy)]
pub struct Shape(Layout);

impl Shape {
    /// The shape for values of `layout`.
    pub const fn of(layout: Layout) -> Self {
        Self(layout)
    }

    #[inline(always)]
    const fn value_offset(self) -> usize {
        if self.0.align() > HEADER {
            self.0.align()
        } else {
            HEADER
        }
    }

    /// Whether the value lies in the slot. A large one has an allocation of its own, and the slot holds
    /// its address.
    #[inline(always)]
    const fn is_inline(self) -> bool {
        self.value_offset() + self.0.size() <= LARGEST_SLOT
    }

    /// Where a slot has the value, or the value's address.
    #[inline(always)]
    const fn contents_offset(self) -> usize {
        if self.is_inline() {
            self.value_offset()
        } else {
            HEADER
        }
    }

    #[inline(always)]
    fn slot_bytes(self) -> usize {
        let needed = if self.is_inline() { self.value_offset() + self.0.size() } else { 0 };
        needed.max(SMALLEST_SLOT).next_power_of_two()
    }

    /// The allocation of a large value, which fills whole cache lines.
    fn allocation(self) -> Result<Layout, OutOfMemory> {
        let padded = Layout::from_size_align(self.0.size().max(1), self.0.align().max(CONTENDED));
        Ok(padded.map_err(|_| OutOfMemory)?.pad_to_align())
    }

    /// The address of the value in `slot`.
    ///
    /// # Safety
    ///
    /// `slot` came from a column that is alive and has this shape.
    #[inline(always)]
    pub unsafe fn value(self, slot: Slot) -> *mut u8 {
        // SAFETY: the slot has room for the value, or for the address that `Column::own` wrote there.
        unsafe {
            let contents = slot.address().wrapping_add(self.contents_offset());
            if self.is_inline() {
                contents
            } else {
                contents.cast::<*mut u8>().read()
            }
        }
    }
}

/// One slot in each thread's area. A slot keeps its address and its contents when the area passes to a
/// new thread. The column provides the memory; building and dropping values is up to its owner.
pub struct Column {
    /// The offset of what follows the slot's word, which saves the fast path an addition. It is
    /// `NOWHERE` until the column has an offset that the fast path can reach.
    near: AtomicUsize,
    lease: LazyLease,
}

impl Default for Column {
    fn default() -> Self {
        Self::new()
    }
}

impl Column {
    /// A column with no slots, and as yet no offset.
    pub const fn new() -> Self {
        Self { near: AtomicUsize::new(NOWHERE), lease: LazyLease::new() }
    }

    /// The fast path: the calling thread's slot, if it is `Ready` or `Private`. This may miss a slot that
    /// [`Column::find`] or [`Column::own`] finds.
    ///
    /// # Safety
    ///
    /// Every call on one column passes the same shape.
    #[inline(always)]
    pub unsafe fn ready(&self, shape: Shape) -> Option<Slot> {
        // Acquire pairs with the release in `take_lease`, so we cannot see what the offset's last holder
        // had there.
        let near = self.near.load(Acquire);
        let contents = thread::near_address(thread::base(), near);
        // SAFETY: the slot is ours or in the first chunk, and lies in the first segment.
        let slot = unsafe { Slot::at(contents.wrapping_sub(shape.contents_offset())) };
        slot.is_ready().then_some(slot)
    }

    /// The calling thread's slot, if it can be found without taking any memory.
    #[cold]
    pub fn find(&self) -> Option<Slot> {
        // SAFETY: the offset is ours.
        thread::find(self.lease.get()?.offset).map(|address| unsafe { Slot::at(address) })
    }

    /// The calling thread's slot, which [`Column::slots`] gives from now on. A new slot is `Empty`, and an
    /// inline value starts as zeros. For an inline value this neither waits nor calls `malloc`.
    ///
    /// # Safety
    ///
    /// Every call on one column passes the same shape.
    #[inline]
    pub unsafe fn own(&self, shape: Shape) -> Result<Slot, OutOfMemory> {
        let lease = self.lease.get().map_or_else(|| self.take_lease(shape), Ok)?;
        // SAFETY: the offset is ours.
        let slot = unsafe { Slot::at(thread::find_or_map(lease.offset)?) };
        if !slot.is_listed() {
            self.lease.tell_sanitizer();
            // SAFETY: the slot is this thread's and has room for an address. The allocation is not empty.
            unsafe {
                if !shape.is_inline() {
                    let value = std::ptr::NonNull::new(alloc::alloc(shape.allocation()?))
                        .ok_or(OutOfMemory)?;
                    if slot.is_listed() {
                        // The global allocator used this column, and so gave the slot its memory.
                        alloc::dealloc(value.as_ptr(), shape.allocation()?);
                        return Ok(slot);
                    }
                    slot.address().add(HEADER).cast::<*mut u8>().write(value.as_ptr());
                }
                lease.slots.add(slot);
            }
        }
        Ok(slot)
    }

    #[inline]
    fn take_lease(&self, shape: Shape) -> Result<&Lease, OutOfMemory> {
        let purpose = Purpose::Column { slot_bytes: shape.slot_bytes(), value: shape.0 };
        let own_slot = |offset| {
            // SAFETY: the offset is ours.
            thread::find(offset)
                .filter(|_| shape.is_inline())
                .map(|address| unsafe { Slot::at(address) })
        };
        if let Some(lease) = self.lease.take(purpose, own_slot)?.filter(|lease| lease.offset < NEAR)
        {
            self.near.store(lease.offset + shape.contents_offset(), Release);
        }
        Ok(self.lease.get().expect("we or a rival took one"))
    }

    /// A column that has its offset from the start, and what to add to a thread's base to find its
    /// slot. That is for a fast path outside Rust, which is to do as [`Column::ready`] does.
    pub fn with_offset(shape: Shape) -> Result<(Self, usize), OutOfMemory> {
        let column = Self::new();
        column.take_lease(shape)?;
        let offset = column.near.load(Relaxed) - shape.contents_offset();
        Ok((column, thread::near_address(std::ptr::null_mut(), offset) as usize))
    }

    /// The slots that [`Column::own`] has given out, in any state.
    #[inline]
    pub fn slots(&self) -> Slots {
        self.lease.get().map(|lease| lease.slots.iter()).unwrap_or_default()
    }
}

impl Drop for Column {
    #[inline]
    fn drop(&mut self) {
        let Some(lease) = self.lease.get() else { return };
        let Purpose::Column { slot_bytes, value } = lease.purpose.get() else { unreachable!() };
        let shape = Shape(value);
        // SAFETY: `&mut self` keeps every thread away from the slots. The iterator has read a slot's link
        // before it gives the slot, and each large value's allocation was made with this layout.
        unsafe {
            for slot in lease.slots.take() {
                if let (false, Ok(layout)) = (shape.is_inline(), shape.allocation()) {
                    alloc::dealloc(shape.value(slot), layout);
                }
                slot.address().add(HEADER).write_bytes(0, slot_bytes - HEADER);
                slot.unlist();
            }
            self.lease.give_back();
        }
    }
}
