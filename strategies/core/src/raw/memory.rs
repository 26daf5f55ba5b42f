//! Owned memory from the signal-safe pool. It starts as zeros, so untouched pages cost nothing.

use super::sync::Ordering::{AcqRel, Acquire};
use super::sync::{AtomicPtr, UNDER_LOOM};
use crate::Refusal;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr::{self, NonNull};
use std::{array, mem};
use tidstore_base::pool;

/// A type that starts as zero bytes.
///
/// # Safety
///
/// Zero bytes are a valid value, equal to [`Zeroed::zeroed`]. The type is aligned to at most 4096.
pub unsafe trait Zeroed: Send + Sync {
    /// That value, built the ordinary way, as loom's atomics must be.
    fn zeroed() -> Self;
}

// SAFETY: an array of zeroed values is zeroed.
unsafe impl<T: Zeroed, const N: usize> Zeroed for [T; N] {
    fn zeroed() -> Self {
        array::from_fn(|_| T::zeroed())
    }
}

/// A boxed slice of zeroed values.
pub struct Array<T: Zeroed>(NonNull<[T]>);

// SAFETY: it owns its values, which are `Send` and `Sync`.
unsafe impl<T: Zeroed> Send for Array<T> {}
// SAFETY: as above.
unsafe impl<T: Zeroed> Sync for Array<T> {}

impl<T: Zeroed> Array<T> {
    /// `len` zeroed values. None take no memory.
    pub fn new(len: usize) -> Result<Self, Refusal> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or(Refusal::OutOfMemory)?;
        let start =
            if bytes == 0 { NonNull::dangling() } else { pool::allocate(bytes)?.cast::<T>() };
        if UNDER_LOOM {
            // SAFETY: the allocation has room for `len` values.
            (0..len).for_each(|at| unsafe { start.add(at).write(T::zeroed()) });
        }
        Ok(Self(NonNull::slice_from_raw_parts(start, len)))
    }

    /// Gives the whole pages among the values in `part` back to the kernel. They stay usable, and read
    /// as zeros. `part` may reach past the end.
    ///
    /// # Safety
    ///
    /// Any mix of a value's own words and zero words is valid, and all words are atomics.
    pub unsafe fn discard_part(&self, part: Range<usize>) {
        let [start, end] = [part.start, part.end].map(|at| at.min(self.len()) * size_of::<T>());
        // SAFETY: the bytes are one allocation, and the caller says that zeros do no harm.
        unsafe { pool::discard(self.0.cast(), size_of_val::<[T]>(self), start..end) };
    }
}

impl<T: Zeroed> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the values are valid from `new` until `drop`.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Zeroed> Drop for Array<T> {
    fn drop(&mut self) {
        let bytes = size_of_val::<[T]>(self);
        // SAFETY: the values are ours, and `new` allocated this many bytes for them.
        unsafe {
            self.0.drop_in_place();
            if bytes > 0 {
                pool::release(self.0.cast(), bytes);
            }
        }
    }
}

/// A box that any thread may fill, once, with no lock.
pub struct Lazy<T>(AtomicPtr<T>, PhantomData<Box<T>>);

// SAFETY: zeros are a null pointer, which is the unfilled box.
unsafe impl<T: Send + Sync> Zeroed for Lazy<T> {
    fn zeroed() -> Self {
        Self::new()
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Lazy<T> {
    crate::const_unless_loom! {
        /// An unfilled box.
        pub fn new() -> Self {
            Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
        }
    }

    /// Its contents, if it has been filled.
    #[inline(always)]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: it is null, or valid until we are dropped; acquire pairs with `install`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Its contents, if it has been filled.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        // SAFETY: it is null or valid, and `&mut self` excludes other references.
        unsafe { self.0.load(Acquire).as_mut() }
    }
}

impl<T: Send + Sync> Lazy<T> {
    /// Fills it with `contents` unless another thread was first. Returns what it holds.
    pub fn fill(&self, contents: T) -> Result<&T, Refusal> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= pool::MAX_ALIGN) };
        let place = pool::allocate(size_of::<T>())?.cast();
        // SAFETY: the pool aligns a block to its size, so the place fits a `T`, and then holds one.
        unsafe {
            place.write(contents);
            Ok(self.install(place))
        }
    }

    /// Its contents, which are zeros if it had none.
    #[inline]
    pub fn get_or_zeroed(&self) -> Result<&T, Refusal>
    where
        T: Zeroed,
    {
        if let Some(contents) = self.get() {
            return Ok(contents);
        }
        const { assert!(size_of::<T>() > 0) };
        let one = mem::ManuallyDrop::new(Array::<T>::new(1)?);
        // SAFETY: the array's one value is valid, lies alone in a block, and is now ours.
        Ok(unsafe { self.install(one.0.cast()) })
    }

    /// # Safety
    ///
    /// `ours` is a valid `T` alone in a block of the pool, and the caller's to give.
    unsafe fn install(&self, ours: NonNull<T>) -> &T {
        // SAFETY: the winner is valid until we are dropped, and nobody has seen a loser.
        unsafe {
            match self.0.compare_exchange(ptr::null_mut(), ours.as_ptr(), AcqRel, Acquire) {
                Ok(_) => ours.as_ref(),
                Err(winner) => {
                    free(ours);
                    &*winner
                }
            }
        }
    }
}

/// # Safety
///
/// `contents` is a valid `T` alone in a block of the pool, and is not used again.
unsafe fn free<T>(contents: NonNull<T>) {
    // SAFETY: as the caller promises.
    unsafe {
        contents.drop_in_place();
        pool::release(contents.cast(), size_of::<T>());
    }
}

impl<T> Drop for Lazy<T> {
    fn drop(&mut self) {
        if let Some(contents) = NonNull::new(self.0.load(Acquire)) {
            // SAFETY: `install` made it ours.
            unsafe { free(contents) };
        }
    }
}
