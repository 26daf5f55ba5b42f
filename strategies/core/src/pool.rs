//! Memory straight from the kernel, with no lock, so that tables can grow in a signal handler and
//! after a fork, where `malloc` cannot be called.
//!
//! Blocks are powers of two. Freed ones are kept for any table to reuse, except very large ones.

use crate::Refusal;
use crate::stack::{self, Link, Stack};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// Blocks are aligned to their size, up to this.
pub(crate) const MAX_ALIGN: usize = 4096;
/// Small blocks are cut from regions of this size and alignment. It is below a huge page's size.
const REGION: usize = 1 << 20;
/// Larger blocks are mapped one by one.
const LARGEST_CUT: usize = REGION / 16;
/// Larger blocks go back to the kernel: clearing one for reuse would stall its taker.
const LARGEST_KEPT: usize = 1 << 20;

static FREE: [Stack; LARGEST_KEPT.ilog2() as usize + 1] = [const { Stack::new() }; _];
/// The first uncut byte of the current region; on a region boundary, there is none. Whole pages come
/// from the second, so that aligning them leaves no gaps among the small blocks.
static UNCUT: [AtomicPtr<u8>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

/// Blocks taken since [`count_blocks`] was first called, plus one; until then zero.
static TAKEN: AtomicU64 = AtomicU64::new(0);

/// Blocks taken from the pool since the first call of this, for instruments that cannot see it.
pub fn count_blocks() -> u64 {
    TAKEN.fetch_max(1, Relaxed).saturating_sub(1)
}

fn block_size(bytes: usize) -> Option<usize> {
    bytes.max(stack::ALIGN).checked_next_power_of_two()
}

fn free_list(size: usize) -> Option<&'static Stack> {
    FREE.get(size.ilog2() as usize)
}

/// `bytes` of zeros.
pub(crate) fn allocate(bytes: usize) -> Result<NonNull<u8>, Refusal> {
    let size = block_size(bytes).ok_or(Refusal::OutOfMemory)?;
    if TAKEN.load(Relaxed) > 0 {
        TAKEN.fetch_add(1, Relaxed);
    }
    if let Some(block) = free_list(size).and_then(Stack::pop) {
        let block = block.cast::<u8>();
        sanitizer::allow(block, size);
        // SAFETY: the block is ours and has `size` bytes.
        unsafe { block.write_bytes(0, bytes) };
        return Ok(block);
    }
    if size <= LARGEST_CUT { cut(size) } else { map(size) }
}

/// # Safety
///
/// `block` came from `allocate(bytes)` and is not used again.
pub(crate) unsafe fn release(block: NonNull<u8>, bytes: usize) {
    let size = block_size(bytes).expect("it was allocated with this size");
    // SAFETY: the block is ours. One that goes on a list is never unmapped; the others were mapped
    // alone, with this size.
    unsafe {
        if let Some(list) = free_list(size) {
            sanitizer::forbid(block.add(size_of::<Link>()), size - size_of::<Link>());
            list.push(block.cast());
        } else {
            libc::munmap(block.as_ptr().cast(), size);
        }
    }
}

/// Gives the whole pages in `part` of a block back to the kernel. They then read as zeros.
///
/// # Safety
///
/// `block` came from `allocate(bytes)`, and whoever still uses it can take zeros.
pub(crate) unsafe fn discard(block: NonNull<u8>, bytes: usize, part: Range<usize>) {
    // SAFETY: `sysconf` only reads, and the range is the caller's to clear.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        // What lies past `bytes` is ours too, and completes the last page.
        let end = if part.end < bytes { part.end } else { block_size(bytes).unwrap_or(0) };
        let start = part.start + block.as_ptr().wrapping_add(part.start).align_offset(page);
        let whole = end.saturating_sub(start) / page * page;
        if whole > 0 {
            libc::madvise(block.add(start).as_ptr().cast(), whole, libc::MADV_DONTNEED);
        }
    }
}

fn cut(size: usize) -> Result<NonNull<u8>, Refusal> {
    let region = &UNCUT[usize::from(size >= MAX_ALIGN)];
    loop {
        let uncut = region.load(Relaxed);
        let gap = uncut.align_offset(size.min(MAX_ALIGN));
        if gap + size > uncut.align_offset(REGION) {
            start_region(region, uncut)?;
        } else if region
            .compare_exchange(uncut, uncut.wrapping_add(gap + size), Relaxed, Relaxed)
            .is_ok()
        {
            // SAFETY: the exchange made these `gap + size` bytes of a region ours.
            unsafe {
                let start = NonNull::new_unchecked(uncut);
                release_gap(start, gap);
                return Ok(start.add(gap));
            }
        }
    }
}

/// Frees the bytes skipped for alignment, which split into one aligned block per set bit.
///
/// # Safety
///
/// They are the caller's, lie in a region, and end on a multiple of a power of two above `gap`.
unsafe fn release_gap(mut start: NonNull<u8>, mut gap: usize) {
    while gap > 0 {
        let size = 1 << gap.trailing_zeros();
        // SAFETY: as the caller promises.
        unsafe {
            release(start, size);
            start = start.add(size);
        }
        gap -= size;
    }
}

#[cold]
fn start_region(region: &AtomicPtr<u8>, exhausted: *mut u8) -> Result<(), Refusal> {
    // Twice the size holds one aligned region. The rest is address space that is never touched.
    let mapping = map(2 * REGION)?.as_ptr();
    // Starting one page in tells a new region from a full one.
    let uncut = mapping.wrapping_add(mapping.align_offset(REGION) + MAX_ALIGN);
    // SAFETY: the mapping is ours; it is unmapped only if it was never shared.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::madvise(mapping.cast(), 2 * REGION, libc::MADV_NOHUGEPAGE);
        if region.compare_exchange(exhausted, uncut, Relaxed, Relaxed).is_err() {
            libc::munmap(mapping.cast(), 2 * REGION);
        }
    }
    Ok(())
}

fn map(bytes: usize) -> Result<NonNull<u8>, Refusal> {
    let (access, private) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let mapping = unsafe { libc::mmap(ptr::null_mut(), bytes, access, private, -1, 0) };
    NonNull::new(mapping.cast()).filter(|_| mapping != libc::MAP_FAILED).ok_or(Refusal::OutOfMemory)
}

/// Under `--cfg asan`, tells the address sanitizer which of the pool's bytes are free.
pub(crate) mod sanitizer {
    use std::ptr::NonNull;

    #[cfg(asan)]
    unsafe extern "C" {
        safe fn __asan_poison_memory_region(start: NonNull<u8>, bytes: usize);
        safe fn __asan_unpoison_memory_region(start: NonNull<u8>, bytes: usize);
    }

    #[inline]
    pub(crate) fn forbid(_start: NonNull<u8>, _bytes: usize) {
        #[cfg(asan)]
        __asan_poison_memory_region(_start, _bytes);
    }

    #[inline]
    pub(crate) fn allow(_start: NonNull<u8>, _bytes: usize) {
        #[cfg(asan)]
        __asan_unpoison_memory_region(_start, _bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_zeroed_aligned_and_apart_also_when_reused() {
        let sizes = [1, 4096, 33, 512, 70_000, 40, 3 << 20, 65_536, 100].repeat(20);
        for _round in 0..2 {
            let blocks =
                Vec::from_iter(sizes.iter().map(|&bytes| (allocate(bytes).unwrap(), bytes)));
            for &(block, bytes) in &blocks {
                assert_eq!(block.align_offset(bytes.next_power_of_two().min(MAX_ALIGN)), 0);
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
        unsafe { block.write_bytes(1, bytes) };
        assert_eq!(nonzero_after(PART..2 * PART), PART + 100);
        assert_eq!(nonzero_after(2 * PART..bytes), PART);
    }

    #[test]
    fn an_impossible_size_is_refused() {
        assert_eq!(allocate(usize::MAX), Err(Refusal::OutOfMemory));
        assert_eq!(allocate(1 << 60), Err(Refusal::OutOfMemory));
    }
}
