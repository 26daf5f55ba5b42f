//! Values on the C heap, where `free` needs no record of how each was placed.

use std::alloc::Layout;
use std::ptr::NonNull;
use tidstore::Refusal;

/// The span within which writes slow each other down: processors fetch cache lines in pairs.
pub(crate) const CONTENDED: usize = 128;

/// The alignment of a value that may lie beside others.
pub(crate) const PACKED: usize = 1;

/// Moves `value` to a block that starts and ends on a multiple of `align`.
#[inline]
pub(crate) fn place<T>(value: T, align: usize) -> Result<NonNull<T>, Refusal> {
    let layout = Layout::new::<T>().align_to(align).map_err(|_| Refusal::OutOfMemory)?;
    let bytes = layout.pad_to_align().size().max(1);
    // SAFETY: plain allocations, written only if they succeed.
    unsafe {
        let block = match layout.align() <= align_of::<libc::max_align_t>() {
            true => libc::malloc(bytes),
            false => libc::aligned_alloc(layout.align(), bytes),
        };
        let block = NonNull::new(block.cast::<T>()).ok_or(Refusal::OutOfMemory)?;
        block.write(value);
        Ok(block)
    }
}

/// # Safety
///
/// `value` came from [`place`] and is not used again.
pub(crate) unsafe fn discard<T>(value: NonNull<T>) {
    // SAFETY: as the caller promises.
    unsafe {
        value.drop_in_place();
        libc::free(value.as_ptr().cast());
    }
}
