//! Memory straight from the kernel.

use super::errno::attempt;
use crate::error::OutOfMemory;
use crate::sanitizer;
use std::ops::Range;
use std::ptr::{self, NonNull};

fn map_unwatched(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let (access, private) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let mapping = unsafe { libc::mmap(ptr::null_mut(), bytes, access, private, -1, 0) };
    NonNull::new(mapping.cast()).filter(|_| mapping != libc::MAP_FAILED).ok_or(OutOfMemory)
}

/// `bytes` of zeros that start on a page.
pub(crate) fn map(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let start = map_unwatched(bytes)?;
    sanitizer::search_for_pointers(start, bytes);
    Ok(start)
}

/// The same, for memory of which little may be used.
pub(crate) fn map_sparse(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let start = map(bytes)?;
    forgo_huge_pages(start, bytes);
    Ok(start)
}

/// The same, aligned to `bytes`, which is a power of two and a multiple of the page size.
pub(crate) fn map_aligned(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
    let mapping = map_unwatched(2 * bytes)?.as_ptr();
    let before = (mapping as usize).wrapping_neg() % bytes;
    // SAFETY: twice the size holds one aligned part. The rest is ours to unmap, and was never shared.
    let start = unsafe {
        if before > 0 {
            libc::munmap(mapping.cast(), before);
        }
        libc::munmap(mapping.add(before + bytes).cast(), bytes - before);
        NonNull::new_unchecked(mapping.add(before))
    };
    forgo_huge_pages(start, bytes);
    sanitizer::search_for_pointers(start, bytes);
    Ok(start)
}

/// The kernel joins neighbouring mappings, and might then back all of 2 MiB for one byte that is used.
fn forgo_huge_pages(start: NonNull<u8>, bytes: usize) {
    // SAFETY: this advice changes no contents.
    let _ =
        attempt(|| unsafe { libc::madvise(start.as_ptr().cast(), bytes, libc::MADV_NOHUGEPAGE) });
}

/// # Safety
///
/// `start` was mapped here with this size, and is not used again.
pub(crate) unsafe fn unmap(start: NonNull<u8>, bytes: usize) {
    sanitizer::allow(start, bytes);
    sanitizer::stop_searching(start, bytes);
    // SAFETY: as the caller promises.
    unsafe { libc::munmap(start.as_ptr().cast(), bytes) };
}

/// Gives the whole pages among `addresses` back to the kernel. They then read as zeros.
///
/// # Safety
///
/// They were mapped here, and whoever still uses them can take zeros.
pub(crate) unsafe fn discard(addresses: Range<usize>) {
    // SAFETY: `sysconf` only reads, and the pages are the caller's to clear.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = addresses.start.next_multiple_of(page);
        let bytes = addresses.end.saturating_sub(start) / page * page;
        let start = start as *mut libc::c_void;
        let discard = || attempt(|| libc::madvise(start, bytes, libc::MADV_DONTNEED));
        if bytes > 0 && discard().is_err() {
            // The kernel refuses to discard locked pages, and `mlockall` locks them all.
            let _ = attempt(|| libc::munlock(start, bytes)).and_then(|()| discard());
        }
    }
}
