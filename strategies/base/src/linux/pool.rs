//! Blocks that are a power of two in size, for code that cannot call `malloc`.

use super::{heap, pages};
use crate::error::OutOfMemory;
use crate::sanitizer;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

pub use heap::MAX_ALIGN;

/// Blocks too large for the heap are mapped one by one. Of the first few sizes one spare is kept, which
/// saves a short-lived table its page faults. Clearing a larger one for reuse would stall its taker.
static SPARES: [AtomicPtr<u8>; 2] =
    [AtomicPtr::new(ptr::null_mut()), AtomicPtr::new(ptr::null_mut())];

/// Blocks taken since [`count_blocks`] was first called, plus one; until then zero.
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// Blocks taken from the pool since the first call of this, for instruments that cannot see it.
pub fn count_blocks() -> u64 {
    TAKEN.fetch_max(1, Relaxed).saturating_sub(1) as u64
}

fn block_size(bytes: usize) -> Option<usize> {
    bytes.max(heap::SMALLEST).checked_next_power_of_two()
}

/// Puts `block`, which may be null, in the place for a spare of `size`. Returns the block that is left over.
fn swap_spare(size: usize, block: *mut u8) -> Option<NonNull<u8>> {
    let Some(spare) = SPARES.get((size / heap::LARGEST).ilog2() as usize - 1) else {
        return NonNull::new(block);
    };
    sanitizer::release(spare);
    // This orders the spare's last use before its next.
    let left_over = spare.swap(block, AcqRel);
    sanitizer::acquire(spare);
    NonNull::new(left_over)
}

/// `bytes` of zeros.
pub fn allocate(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let size = block_size(bytes).ok_or(OutOfMemory)?;
    if TAKEN.load(Relaxed) > 0 {
        TAKEN.fetch_add(1, Relaxed);
    }
    if size <= heap::LARGEST {
        return heap::allocate(size, bytes);
    }
    let Some(spare) = swap_spare(size, ptr::null_mut()) else { return pages::map(size) };
    sanitizer::allow(spare, size);
    // SAFETY: the block is ours, and has `size` bytes.
    unsafe { spare.as_ptr().write_bytes(0, bytes) };
    Ok(spare)
}

/// Frees a block.
///
/// # Safety
///
/// `block` came from `allocate(bytes)` and is not used again.
pub unsafe fn release(block: NonNull<u8>, bytes: usize) {
    let size = block_size(bytes).expect("it was allocated with this size");
    // SAFETY: the size says where the block came from, and a block that is left over is ours.
    unsafe {
        if size <= heap::LARGEST {
            return heap::release(block, size);
        }
        sanitizer::forbid(block, size);
        if let Some(left_over) = swap_spare(size, block.as_ptr()) {
            pages::unmap(left_over, size);
        }
    }
}

/// Gives the whole pages in `part` of a block back to the kernel. They then read as zeros.
///
/// # Safety
///
/// `block` came from `allocate(bytes)`, and whoever still uses it can take zeros.
pub unsafe fn discard(block: NonNull<u8>, bytes: usize, part: Range<usize>) {
    // What lies past `bytes` is ours too, and completes the last page.
    let end = if part.end < bytes { part.end } else { block_size(bytes).unwrap_or(0) };
    let start = block.as_ptr() as usize;
    // SAFETY: the range lies in the block.
    unsafe { pages::discard(start + part.start..start + end) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_zeroed_aligned_and_apart_also_when_reused() {
        let sizes = [1, 4096, 33, 512, 70_000, 40, 3 << 20, 65_536, 200_000, 100].repeat(20);
        for _round in 0..2 {
            let blocks =
                Vec::from_iter(sizes.iter().map(|&bytes| (allocate(bytes).unwrap(), bytes)));
            for &(block, bytes) in &blocks {
                assert_eq!(
                    block.as_ptr().align_offset(bytes.next_power_of_two().min(MAX_ALIGN)),
                    0
                );
                // SAFETY: the block is ours and has this many bytes.
                let contents = unsafe { NonNull::slice_from_raw_parts(block, bytes).as_mut() };
                assert!(contents.iter().all(|&byte| byte == 0));
                contents.fill(0xff);
            }
            // SAFETY: each was allocated with this size.
            blocks.into_iter().for_each(|(block, bytes)| unsafe { release(block, bytes) });
        }
    }

    #[test]
    fn discarding_clears_the_part_and_with_the_last_part_the_last_page() {
        discard_in_two_parts(|_, _| ());
    }

    #[test]
    fn locked_pages_are_discarded_too() {
        discard_in_two_parts(|block, bytes| {
            // SAFETY: locking changes no contents.
            assert_eq!(unsafe { libc::mlock(block.as_ptr().cast(), bytes) }, 0)
        });
    }

    fn discard_in_two_parts(prepare: impl Fn(NonNull<u8>, usize)) {
        /// A multiple of any page size.
        const PART: usize = 1 << 16;
        let bytes = 2 * PART + 100;
        let block = allocate(bytes).unwrap();
        // SAFETY: the block is ours and has this many bytes.
        let nonzero_after = |part| unsafe {
            discard(block, bytes, part);
            NonNull::slice_from_raw_parts(block, bytes)
                .as_ref()
                .iter()
                .filter(|&&byte| byte != 0)
                .count()
        };
        // SAFETY: as above.
        unsafe { block.as_ptr().write_bytes(1, bytes) };
        prepare(block, bytes);
        assert_eq!(nonzero_after(PART..2 * PART), PART + 100);
        assert_eq!(nonzero_after(2 * PART..bytes), PART);
    }

    #[test]
    fn an_impossible_size_is_refused() {
        assert_eq!(allocate(usize::MAX), Err(OutOfMemory));
        assert_eq!(allocate(1 << 60), Err(OutOfMemory));
    }
}
