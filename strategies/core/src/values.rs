//! Where values live.
//!
//! Each thread fills blocks of its own, one for the values that it makes as its own slots and one
//! for those that it makes by id. So a thread's slots in all tables share its cache lines and nobody
//! else's, with no padding per value. A block is freed when its last value is.

use crate::raw::Value;
use crate::raw::sync::{AtomicUsize, Ordering::AcqRel};
use crate::{Refusal, local, pool};
use std::alloc::Layout;
use std::ptr::NonNull;

/// The span within which writes slow each other down: processors fetch cache lines in pairs.
const CONTENDED: usize = 128;
/// A block's size and alignment. It holds a word for each of a profiler's 30 to 60 tables.
const BLOCK: usize = 512;

#[derive(Clone, Copy)]
pub(crate) enum Placement {
    Packed,
    Apart,
}

/// A block's first word: its bytes that are not yet given up. It starts as the whole block, so
/// placing a value takes no atomic operation. Each value gives up its own bytes, and the cursor the rest.
type Held = AtomicUsize;

/// A thread's place in the block that it is filling.
pub(crate) struct Cursor {
    block: Option<NonNull<u8>>,
    next: usize,
    in_values: usize,
}

impl Cursor {
    pub(crate) const NONE: Self = Self { block: None, next: BLOCK, in_values: 0 };

    #[inline]
    fn place(&mut self, layout: Layout) -> Option<NonNull<u8>> {
        let start = self.next.next_multiple_of(layout.align());
        let block = self.block.filter(|_| start + layout.size() <= BLOCK)?;
        self.next = start + layout.size();
        self.in_values += layout.size();
        // SAFETY: `start` is inside the block.
        Some(unsafe { block.add(start) })
    }

    #[cold]
    fn place_in_new_block(&mut self, layout: Layout) -> Result<NonNull<u8>, Refusal> {
        self.leave();
        let block = pool::allocate(BLOCK)?;
        // SAFETY: the block is ours, and aligned to its size.
        unsafe { block.cast().write(Held::new(BLOCK)) };
        *self = Self { block: Some(block), next: size_of::<Held>(), in_values: 0 };
        Ok(self.place(layout).expect("a small value fits an empty block"))
    }

    pub(crate) fn leave(&mut self) {
        if let Some(block) = self.block.take() {
            // SAFETY: the cursor holds every byte that it did not give to a value, and as that
            // includes the first word, at least one.
            unsafe { give_up(block, BLOCK - self.in_values) };
        }
    }
}

/// # Safety
///
/// The caller holds `bytes` of the block that `within` lies in, and does not use them again.
unsafe fn give_up(within: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller's bytes keep the block alive until the subtraction. That is a release and
    // an acquire, so every holder's use happens before the last one frees it.
    unsafe {
        let block = within.sub(within.addr().get() % BLOCK);
        if block.cast::<Held>().as_ref().fetch_sub(bytes, AcqRel) == bytes {
            pool::release(block, BLOCK);
        }
    }
}

enum Home {
    /// With others in a block. Even an empty value takes a byte, to keep its block alive.
    Shared(Layout),
    /// Alone in an allocation of this size.
    Alone(usize),
}

const fn home<T>() -> Home {
    assert!(
        align_of::<T>() <= pool::MAX_ALIGN,
        "a table's values cannot be aligned to more than 4096"
    );
    let size = if size_of::<T>() == 0 { align_of::<T>() } else { size_of::<T>() };
    match Layout::from_size_align(size, align_of::<T>()) {
        Ok(layout) if size < CONTENDED => Home::Shared(layout),
        _ => Home::Alone(size),
    }
}

/// Moves `value` to an address that it keeps until [`take`].
#[inline]
pub(crate) fn store<T>(value: T, placement: Placement) -> Result<Value, Refusal> {
    let place = match const { home::<T>() } {
        Home::Alone(bytes) => pool::allocate(bytes)?,
        Home::Shared(layout) => {
            match local::with_cursor(placement, |cursor| cursor.place(layout)) {
                Some(Some(place)) => place,
                _ => place_slowly(layout, placement)?,
            }
        }
    };
    // SAFETY: the place is ours, and fits a `T`.
    unsafe { place.cast().write(value) };
    Ok(Value::new(place))
}

#[cold]
fn place_slowly(layout: Layout, placement: Placement) -> Result<NonNull<u8>, Refusal> {
    let placed = local::with_cursor(placement, |cursor| {
        local::hook_exit();
        cursor.place_in_new_block(layout)
    });
    placed.unwrap_or_else(|| {
        let mut spare = Cursor::NONE;
        let place = spare.place_in_new_block(layout);
        spare.leave();
        place
    })
}

/// # Safety
///
/// `value` came from `store::<T>` and is not used again.
pub(crate) unsafe fn take<T>(value: Value) -> T {
    let place = value.as_ptr();
    // SAFETY: as the caller promises; `home` says how `store` got the memory.
    unsafe {
        let value = place.cast().read();
        match const { home::<T>() } {
            Home::Alone(bytes) => pool::release(place, bytes),
            Home::Shared(layout) => {
                pool::sanitizer::forbid(place, layout.size());
                give_up(place, layout.size());
            }
        }
        value
    }
}

#[cfg(all(loom, test))]
mod model {
    use super::*;

    #[test]
    fn loom_a_block_is_freed_once_whoever_is_last() {
        loom::model(|| {
            let (mut cursor, layout) = (Cursor::NONE, Layout::new::<u64>());
            let places =
                [cursor.place_in_new_block(layout).unwrap(), cursor.place(layout).unwrap()];
            let block = cursor.block.unwrap();
            // SAFETY: each place holds this many bytes, and is given up once.
            let takers = places
                .map(|place| loom::thread::spawn(move || unsafe { give_up(place, layout.size()) }));
            cursor.leave();
            takers.into_iter().for_each(|taker| taker.join().unwrap());

            let [first, second] = [(); 2].map(|()| pool::allocate(BLOCK).unwrap());
            assert!(first == block && second != block);
        });
    }
}
