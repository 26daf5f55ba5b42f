//! Storage for values that keep their address after their thread has exited.
//!
//! Each thread fills two blocks: one with its own values for all tables, and one with the values that
//! it makes for other ids. So its own values share cache lines with each other and with no other
//! running thread's, and need no padding. When a thread exits, a later one goes on filling its blocks.

use crate::block::{self, Cursor};
use crate::error::OutOfMemory;
use crate::system::pool;
use crate::{sanitizer, thread};
use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::{align_of, size_of};
use std::ptr::NonNull;

/// The span within which writes slow each other down: processors fetch cache lines in pairs.
pub(crate) const CONTENDED: usize = 128;

/// Which of the calling thread's two blocks a value goes in.
#[derive(Clone, Copy)]
pub enum Placement {
    /// Among the values that it makes for any id.
    Packed,
    /// Among its own values.
    Apart,
}

#[derive(Clone, Copy)]
enum Home {
    /// With others in a block. Even an empty value takes a byte, to keep its block alive.
    Shared(Layout),
    /// Alone in an allocation of this size.
    Alone(usize),
}

struct Of<T>(PhantomData<T>);

impl<T> Of<T> {
    const HOME: Home = home::<T>();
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
pub fn store<T>(value: T, placement: Placement) -> Result<NonNull<T>, OutOfMemory> {
    let place = match Of::<T>::HOME {
        Home::Alone(bytes) => pool::allocate(bytes)?,
        Home::Shared(layout) => {
            thread::with_cursor(placement as usize, |cursor| cursor.place(layout))
                .unwrap_or_else(|| place_in_own_block(layout))?
        }
    };
    // SAFETY: the place is ours, and fits a `T`.
    unsafe { place.cast::<T>().as_ptr().write(value) };
    Ok(place.cast())
}

#[cold]
fn place_in_own_block(layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
    let mut cursor = Cursor::NONE;
    let place = cursor.place(layout);
    cursor.leave();
    place
}

/// Moves a value out, and frees its place.
///
/// # Safety
///
/// `place` came from [`store`] and is not used again.
pub unsafe fn take<T>(place: NonNull<T>) -> T {
    // SAFETY: as the caller promises; `HOME` says how `store` got the memory.
    unsafe {
        let value = place.as_ptr().read();
        match Of::<T>::HOME {
            Home::Alone(bytes) => pool::release(place.cast(), bytes),
            Home::Shared(layout) => {
                sanitizer::forbid(place.cast(), layout.size());
                block::give_up(place.cast(), layout.size());
            }
        }
        value
    }
}
