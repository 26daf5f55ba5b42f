//! What this crate needs from the system, from the standard library alone. Linux has its own in `linux/`.
//!
//! Memory comes from the global allocator, so nothing here is safe in a signal handler.

/// How often this process and its ancestors have forked. It is not tracked here.
pub fn forks() -> u32 {
    0
}

/// A way to learn that a thread has ended. The standard library has none.
#[derive(Clone, Copy)]
pub(crate) enum Lifeline {}

impl Lifeline {
    pub(crate) fn of_this_thread() -> Option<Self> {
        None
    }

    pub(crate) fn has_ended(self) -> bool {
        match self {}
    }
}

/// Blocks that are a power of two in size.
pub mod pool {
    use crate::error::OutOfMemory;
    use crate::sanitizer;
    use std::alloc::{self, Layout};
    use std::ptr::NonNull;

    /// Blocks are aligned to their size, up to this.
    pub const MAX_ALIGN: usize = 4096;

    fn layout(bytes: usize) -> Option<Layout> {
        let size = bytes.checked_next_power_of_two()?;
        Layout::from_size_align(size, size.min(MAX_ALIGN)).ok()
    }

    /// `bytes` of zeros.
    pub fn allocate(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        // SAFETY: a power of two is not zero.
        NonNull::new(unsafe { alloc::alloc_zeroed(layout(bytes).ok_or(OutOfMemory)?) })
            .ok_or(OutOfMemory)
    }

    /// Frees a block.
    ///
    /// # Safety
    ///
    /// `block` came from `allocate(bytes)` and is not used again.
    pub unsafe fn release(block: NonNull<u8>, bytes: usize) {
        sanitizer::allow(block, bytes);
        // SAFETY: as the caller promises.
        unsafe {
            alloc::dealloc(block.as_ptr(), layout(bytes).expect("it was allocated with this size"))
        };
    }
}

pub(crate) mod pages {
    use crate::error::OutOfMemory;
    use std::alloc::{self, Layout};
    use std::ptr::NonNull;

    const ALIGN: usize = 128;

    /// The alignment is made by hand, because allocators write out the zeros of an aligned block, but
    /// leave the pages of a plain one untouched. The byte before the start says how far it was moved.
    fn layout(bytes: usize) -> Result<Layout, OutOfMemory> {
        Layout::array::<u8>(bytes + ALIGN).map_err(|_| OutOfMemory)
    }

    /// `bytes` of zeros that start on a cache line, and of which few will be used.
    pub(crate) fn map_sparse(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        // SAFETY: the layout is not empty, and has room for the shift.
        unsafe {
            let block =
                NonNull::new(alloc::alloc_zeroed(layout(bytes)?)).ok_or(OutOfMemory)?.as_ptr();
            let shift = ALIGN - block as usize % ALIGN;
            block.add(shift - 1).write(shift as u8);
            Ok(NonNull::new_unchecked(block.add(shift)))
        }
    }

    /// # Safety
    ///
    /// `start` came from `map_sparse(bytes)` and is not used again.
    pub(crate) unsafe fn unmap(start: NonNull<u8>, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            let shift = usize::from(start.as_ptr().sub(1).read());
            alloc::dealloc(
                start.as_ptr().sub(shift),
                layout(bytes).expect("it was mapped with this size"),
            );
        }
    }
}

pub(crate) mod exit {
    use std::cell::Cell;

    struct Guard(Cell<Option<fn()>>);

    impl Drop for Guard {
        fn drop(&mut self) {
            if let Some(callback) = self.0.take() {
                callback();
            }
        }
    }

    // A thread-local destructor that runs after the first guard's may use a table again. It then gets the
    // next guard, which is destroyed after it in turn.
    thread_local! {
        static FIRST: Guard = const { Guard(Cell::new(None)) };
        static SECOND: Guard = const { Guard(Cell::new(None)) };
        static THIRD: Guard = const { Guard(Cell::new(None)) };
        static FOURTH: Guard = const { Guard(Cell::new(None)) };
    }

    /// Has `callback` called once among the calling thread's thread-local destructors.
    pub(crate) fn call_at_exit(callback: fn()) {
        let _ = [&FIRST, &SECOND, &THIRD, &FOURTH]
            .iter()
            .any(|guard| guard.try_with(|guard| guard.0.set(Some(callback))).is_ok());
    }
}
