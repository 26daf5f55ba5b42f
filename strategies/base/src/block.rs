//! Blocks that one thread at a time fills with small values, and any thread empties.

use crate::error::OutOfMemory;
use crate::sanitizer;
use crate::sync::AtomicUsize;
use crate::system::pool;
use std::alloc::Layout;
use std::mem::size_of;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::AcqRel;

/// A block's size and alignment. It holds a word for each of a profiler's 30 to 60 tables.
const BLOCK: usize = 512;

/// A block's first word: how many of its bytes are not yet given up. It starts as the whole block, so
/// placing a value takes no atomic operation. Each value gives up its own bytes, and the cursor the rest.
type Held = AtomicUsize;

/// The position in a block that is being filled.
pub(crate) struct Cursor {
    block: Option<NonNull<u8>>,
    next: usize,
    in_values: usize,
}

// SAFETY: it owns the unused part of its block.
unsafe impl Send for Cursor {}

impl Cursor {
    pub(crate) const NONE: Self = Self { block: None, next: BLOCK, in_values: 0 };

    /// Room for a value that is neither empty nor larger than half a block.
    #[inline]
    pub(crate) fn place(&mut self, layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
        self.place_in_this_block(layout).map_or_else(|| self.place_in_new_block(layout), Ok)
    }

    #[inline]
    fn place_in_this_block(&mut self, layout: Layout) -> Option<NonNull<u8>> {
        let start = self.next.next_multiple_of(layout.align());
        let block = self.block.filter(|_| start + layout.size() <= BLOCK)?;
        self.next = start + layout.size();
        self.in_values += layout.size();
        // SAFETY: `start` is inside the block.
        Some(unsafe { NonNull::new_unchecked(block.as_ptr().add(start)) })
    }

    #[cold]
    fn place_in_new_block(&mut self, layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
        self.leave();
        let block = pool::allocate(BLOCK)?;
        // SAFETY: the block is ours, and aligned to its size.
        unsafe { block.cast::<Held>().as_ptr().write(Held::new(BLOCK)) };
        *self = Self { block: Some(block), next: size_of::<Held>(), in_values: 0 };
        Ok(self.place_in_this_block(layout).expect("a small value fits an empty block"))
    }

    /// Stops filling the block. Returns whether that freed it.
    pub(crate) fn leave(&mut self) -> bool {
        // SAFETY: the cursor holds every byte that it did not give to a value. That includes the first
        // word, so it is at least one.
        self.block.take().is_some_and(|block| unsafe { give_up(block, BLOCK - self.in_values) })
    }
}

/// Frees the block if these were its last bytes in use, and returns whether they were.
///
/// # Safety
///
/// The caller holds `bytes` of the block that `within` lies in, and does not use them again.
pub(crate) unsafe fn give_up(within: NonNull<u8>, bytes: usize) -> bool {
    // SAFETY: the caller's bytes keep the block alive until the subtraction. That is a release and
    // an acquire, so every holder's use happens before the last one frees it.
    unsafe {
        let block = within.as_ptr().sub(within.as_ptr() as usize % BLOCK);
        sanitizer::release(block);
        let was_last = (*block.cast::<Held>()).fetch_sub(bytes, AcqRel) == bytes;
        if was_last {
            sanitizer::acquire(block);
            pool::release(NonNull::new_unchecked(block), BLOCK);
        }
        was_last
    }
}

#[cfg(all(loom, test))]
mod model {
    use super::*;

    #[test]
    fn loom_a_block_is_freed_once_by_whoever_is_last() {
        loom::model(|| {
            let (mut cursor, layout) = (Cursor::NONE, Layout::new::<u64>());
            let places = [(); 2].map(|()| cursor.place(layout).unwrap());
            // SAFETY: each place holds this many bytes, and is given up once.
            let takers = places
                .map(|place| loom::thread::spawn(move || unsafe { give_up(place, layout.size()) }));
            let by_cursor = usize::from(cursor.leave());
            let by_takers = takers.map(|taker| usize::from(taker.join().unwrap()));
            assert_eq!(by_cursor + by_takers[0] + by_takers[1], 1);
        });
    }
}
