//! Small blocks, cut from larger regions. A region goes back to the kernel when all its blocks are free.
//!
//! A heap is the stock of a [`Lane`], so this is sequential code.

use super::pages;
use crate::error::OutOfMemory;
use crate::lane::{Entered, Lane, Link, Stock};
use crate::sanitizer;
use std::mem::size_of;
use std::ptr::{self, NonNull};

/// Blocks are aligned to their size, up to this.
pub const MAX_ALIGN: usize = 4096;
/// The smallest block, which fits a [`Free`] or a [`Region`].
pub(super) const SMALLEST: usize = 32;
pub(super) const LARGEST: usize = 1 << 16;
/// A region's size and alignment. It is a multiple of every page size.
const REGION: usize = 1 << 19;

static HEAPS: Lane<Heap> = Lane::new();

/// The start of a region. From there up to `cut`, every byte belongs to a block.
struct Region {
    home: &'static Lane<Heap>,
    cut: usize,
    /// The blocks that are not free, and one more while the heap is cutting this region.
    in_use: usize,
}

/// The start of a free block.
#[repr(C)]
struct Free {
    /// The first word, which also serves as the [`Link`] in a lane's inbox.
    next: *mut Free,
    previous: *mut Free,
    size: usize,
}

const _: () = assert!(size_of::<Link>() == size_of::<*mut Free>() && size_of::<Free>() <= SMALLEST);

struct Heap {
    /// The free blocks of each size, from all of this heap's regions.
    free: [*mut Free; LARGEST.ilog2() as usize + 1],
    cutting: *mut Region,
}

// SAFETY: it owns its regions and their free blocks.
unsafe impl Send for Heap {}

fn region_of(block: *mut u8) -> *mut Region {
    block.wrapping_sub(block as usize % REGION).cast()
}

/// A block of `size` bytes, of which the first `bytes` are zeros. `size` is a power of two from
/// [`SMALLEST`] to [`LARGEST`].
pub(super) fn allocate(size: usize, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let mut heap = HEAPS.enter()?;
    let Some(free) = NonNull::new(heap.free[size.ilog2() as usize]) else {
        return cut(&mut heap, size);
    };
    let block = free.cast::<u8>();
    // SAFETY: the block is on this heap's list, so its region is this heap's, and then the block is ours.
    unsafe {
        heap.unlist(free.as_ptr());
        (*region_of(block.as_ptr())).in_use += 1;
        drop(heap);
        sanitizer::allow(block, size);
        block.as_ptr().write_bytes(0, bytes);
    }
    Ok(block)
}

/// # Safety
///
/// `block` came from [`allocate`] with this size, and is not used again.
pub(super) unsafe fn release(block: NonNull<u8>, size: usize) {
    sanitizer::forbid(block, size);
    sanitizer::allow(block, size_of::<Free>());
    // SAFETY: the block is ours and keeps its region mapped, whose `home` never changes.
    unsafe {
        ptr::addr_of_mut!((*block.cast::<Free>().as_ptr()).size).write(size);
        (*region_of(block.as_ptr())).home.give_back(block);
    }
}

/// A block that has never been used, and so is all zeros.
fn cut(heap: &mut Entered<Heap>, size: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let align = size.min(MAX_ALIGN);
    // SAFETY: `cutting` is null or this heap's, and the blocks that are cut lie inside it.
    unsafe {
        if heap.cutting.is_null() || (*heap.cutting).cut.next_multiple_of(align) + size > REGION {
            let new = pages::map_aligned(REGION)?.cast::<Region>().as_ptr();
            new.write(Region { home: heap.lane(), cut: SMALLEST, in_use: 1 });
            let full = std::mem::replace(&mut heap.cutting, new);
            if !full.is_null() {
                heap.end_one_use(full);
            }
        }
        let region = heap.cutting;
        let mut at = (*region).cut;
        // The bytes that alignment skips become free blocks, each as large as its own alignment.
        while at % align != 0 {
            let skipped = 1 << at.trailing_zeros();
            heap.list(region.cast::<u8>().add(at).cast(), skipped);
            at += skipped;
        }
        (*region).cut = at + size;
        (*region).in_use += 1;
        Ok(NonNull::new_unchecked(region.cast::<u8>().add(at)))
    }
}

impl Heap {
    /// # Safety
    ///
    /// `block` is an unused block of `size` bytes in one of this heap's regions, and is not listed.
    unsafe fn list(&mut self, block: *mut Free, size: usize) {
        let next = std::mem::replace(&mut self.free[size.ilog2() as usize], block);
        // SAFETY: both blocks are this heap's.
        unsafe {
            block.write(Free { next, previous: ptr::null_mut(), size });
            if !next.is_null() {
                (*next).previous = block;
            }
        }
    }

    /// # Safety
    ///
    /// `block` is on one of this heap's lists.
    unsafe fn unlist(&mut self, block: *mut Free) {
        // SAFETY: its neighbours are on that list too.
        unsafe {
            let Free { next, previous, size } = block.read();
            if !next.is_null() {
                (*next).previous = previous;
            }
            if previous.is_null() {
                self.free[size.ilog2() as usize] = next;
            } else {
                (*previous).next = next;
            }
        }
    }

    /// # Safety
    ///
    /// `region` is this heap's, and one of the uses that it counts has ended.
    unsafe fn end_one_use(&mut self, region: *mut Region) {
        // SAFETY: with no use left, the region is a run of listed blocks, and nobody else can reach it.
        unsafe {
            (*region).in_use -= 1;
            if (*region).in_use > 0 {
                return;
            }
            let mut at = SMALLEST;
            while at < (*region).cut {
                let block = region.cast::<u8>().add(at).cast::<Free>();
                at += (*block).size;
                self.unlist(block);
            }
            pages::unmap(NonNull::new_unchecked(region.cast()), REGION);
        }
    }
}

impl Stock for Heap {
    const EMPTY: Self =
        Self { free: [ptr::null_mut(); LARGEST.ilog2() as usize + 1], cutting: ptr::null_mut() };

    fn lane_memory(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        pages::map(bytes)
    }

    unsafe fn restock(&mut self, item: NonNull<u8>) {
        let block = item.cast::<Free>().as_ptr();
        // SAFETY: `release` wrote its size, and sent it to the heap that has its region.
        unsafe {
            self.list(block, (*block).size);
            self.end_one_use(region_of(item.as_ptr()));
        }
    }
}
