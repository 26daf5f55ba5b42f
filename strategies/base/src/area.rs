//! The memory in which one thread at a time keeps its slots for all tables.
//!
//! An area is a series of segments that are mapped on first use and never move. The fast path reaches
//! only the first. Each later one is as large as all before it, so any number of tables fit.

use crate::error::OutOfMemory;
use crate::system::pages;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// The size of the first segment: 16,000 tables of one word, for an eighth of the address space that a
/// Rust thread's stack takes. Only the pages that a thread writes to take memory.
pub(crate) const NEAR: usize = 1 << 18;
/// Every offset is below this.
pub(crate) const END: usize = 1 << 31;
const SEGMENTS: usize = (END / NEAR).ilog2() as usize + 1;

/// Offsets are set aside this many bytes at a time, for one size of slot or for caches, and keep that
/// purpose for good.
pub(crate) const CHUNK: usize = 256;

const WORD_BITS: usize = usize::BITS as usize;

#[repr(align(128))]
struct Zeros(#[allow(dead_code)] [AtomicUsize; NEAR / (WORD_BITS / 8)]);

#[allow(clippy::declare_interior_mutable_const)] // It only fills the array.
const ZERO: AtomicUsize = AtomicUsize::new(0);

/// The first segment of every thread that has none. Nothing writes to it.
static VACANT: Zeros = Zeros([ZERO; NEAR / (WORD_BITS / 8)]);

/// What a thread keeps to find its first segment: the segment's address, less [`base::bias`]. The base of
/// a thread with no area must be a constant.
#[rustversion::since(1.83)]
#[clippy::msrv = "1.83"]
pub(crate) mod base {
    pub(crate) const OF_VACANT: *mut u8 = std::ptr::addr_of!(super::VACANT).cast_mut().cast();

    #[inline(always)]
    pub(crate) fn bias() -> usize {
        0
    }
}

/// An older compiler allows no constant to hold a static's address, so every lookup adds that address.
#[rustversion::before(1.83)]
pub(crate) mod base {
    pub(crate) const OF_VACANT: *mut u8 = std::ptr::null_mut();

    #[inline(always)]
    pub(crate) fn bias() -> usize {
        std::ptr::addr_of!(super::VACANT) as usize
    }
}

/// What a cache keeps in each area.
#[repr(C)]
pub(crate) struct CacheEntry {
    pub(crate) ticket: AtomicUsize,
    pub(crate) value: AtomicPtr<u8>,
}

/// Only its holder uses this. The fields are atomic for the sake of that thread's signal handlers.
#[derive(Default)]
pub(crate) struct Area {
    segments: [AtomicPtr<u8>; SEGMENTS],
    /// A bit for each chunk of the first segment in which a cache entry may be set.
    cached: [AtomicUsize; NEAR / CHUNK / WORD_BITS],
}

/// The number of the segment that `offset` lies in, and the offsets that it covers.
#[inline]
fn segment_of(offset: usize) -> (usize, std::ops::Range<usize>) {
    match (offset / NEAR).checked_ilog2() {
        None => (0, 0..NEAR),
        Some(log) => (log as usize + 1, NEAR << log..NEAR << (log + 1)),
    }
}

impl Area {
    /// The base of the first segment, or of the vacant one if that is not mapped.
    #[inline]
    pub(crate) fn base(&self) -> *mut u8 {
        self.find(0).map_or(base::OF_VACANT, |start| start.wrapping_sub(base::bias()))
    }

    /// The address of `offset`, if its segment is mapped.
    #[inline]
    pub(crate) fn find(&self, offset: usize) -> Option<*mut u8> {
        let (number, offsets) = segment_of(offset);
        let start = NonNull::new(self.segments[number].load(Relaxed))?;
        Some(start.as_ptr().wrapping_add(offset - offsets.start))
    }

    #[inline]
    pub(crate) fn find_or_map(&self, offset: usize) -> Result<*mut u8, OutOfMemory> {
        self.find(offset).map_or_else(|| self.map(offset), Ok)
    }

    #[cold]
    fn map(&self, offset: usize) -> Result<*mut u8, OutOfMemory> {
        let (number, offsets) = segment_of(offset);
        let new = pages::map_sparse(offsets.len())?;
        if self.segments[number]
            .compare_exchange(ptr::null_mut(), new.as_ptr(), Relaxed, Relaxed)
            .is_err()
        {
            // SAFETY: a signal handler mapped the segment first, so nobody has seen ours.
            unsafe { pages::unmap(new, offsets.len()) };
        }
        self.find_or_map(offset)
    }

    /// Notes that the cache entry at `offset`, which is in the first segment, is about to be set.
    #[inline]
    pub(crate) fn note_cached(&self, offset: usize) {
        let chunk = offset / CHUNK;
        let (word, bit) = (&self.cached[chunk / WORD_BITS], 1 << (chunk % WORD_BITS));
        if word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
        }
    }

    /// Makes every cache miss in this area.
    pub(crate) fn forget_cached(&self) {
        for (number, word) in self.cached.iter().enumerate() {
            let mut chunks = if word.load(Relaxed) == 0 { 0 } else { word.swap(0, Relaxed) };
            while chunks != 0 {
                let chunk = number * WORD_BITS + chunks.trailing_zeros() as usize;
                chunks &= chunks - 1;
                let start = self.find(chunk * CHUNK).expect("an entry was set there");
                // SAFETY: the chunk is mapped, and holds nothing but cache entries.
                let entries = unsafe {
                    &*start.cast::<[CacheEntry; CHUNK / std::mem::size_of::<CacheEntry>()]>()
                };
                entries.iter().for_each(|entry| entry.ticket.store(0, Relaxed));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_segments_cover_every_offset_once() {
        let mut offset = 0;
        for number in 0..SEGMENTS {
            let (found, offsets) = segment_of(offset);
            assert_eq!((found, offsets.start), (number, offset));
            assert_eq!(segment_of(offsets.end - 1).0, number);
            offset = offsets.end;
        }
        assert_eq!(offset, END);
    }
}
