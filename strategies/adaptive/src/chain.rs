//! A table's generations, and which of them is current.

use crate::generation::{Generation, Pinned};
use std::ptr;
use tidstore::const_unless_loom;
use tidstore::raw::sync::AtomicPtr;
use tidstore::raw::sync::Ordering::{Acquire, Release};
use tidstore::raw::{Lazy, Window};

pub(crate) struct Chain {
    /// The current generation's array, if it starts at id 0. Keeping it here saves lookups a load.
    pub(crate) array: Window,
    /// Null until the first generation is made current.
    current: AtomicPtr<Generation>,
    /// Owns the chain. Readers are not tracked, so no generation is freed before the table.
    pub(crate) first: Lazy<Generation>,
}

impl Chain {
    const_unless_loom! {
        pub(crate) fn new() -> Self {
            Self { array: Window::new(), current: AtomicPtr::new(ptr::null_mut()), first: Lazy::new() }
        }
    }

    /// The current generation, or `None` until the mover has had its first turn.
    #[inline(always)]
    pub(crate) fn made_current(&self) -> Option<&Generation> {
        // SAFETY: it is null or in the chain. Acquire pairs with the mover's release, so all that
        // was copied into the generation is visible.
        unsafe { self.current.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn is_current(&self, generation: &Generation) -> bool {
        ptr::eq(generation, self.current.load(Acquire))
    }

    /// Where the chain starts for every search.
    #[inline]
    pub(crate) fn current(&self) -> Option<&Generation> {
        self.made_current().or_else(|| self.first.get())
    }

    /// Keeps the current generation, and so all later ones, from being discarded.
    pub(crate) fn pin(&self) -> Option<Pinned<'_>> {
        loop {
            if let Some(pinned) = self.current()?.pin() {
                return Some(pinned);
            }
        }
    }

    /// Runs `walk` from the current generation, and repeats it if that generation was replaced
    /// meanwhile. A replaced generation's map may have been discarded, so what the walk read or
    /// wrote there does not count.
    #[inline(always)]
    pub(crate) fn settled<R>(&self, walk: impl Fn(&Generation) -> R) -> Option<R> {
        let mut start = self.current()?;
        loop {
            let outcome = walk(start);
            // The kernel's flush of address caches orders a discard after the change of generation, and
            // the walk's reads are acquires. So one that met a discarded map sees the change here.
            let now = self.current()?;
            if ptr::eq(start, now) {
                return Some(outcome);
            }
            start = now;
        }
    }

    /// # Safety
    ///
    /// `generation` is the current one or its successor, and calls do not overlap.
    pub(crate) unsafe fn make_current(&self, generation: &Generation) {
        if generation.array_ids().start == 0 {
            // SAFETY: arrays never get shorter along the chain, and the chain keeps them all.
            unsafe { self.array.show(generation.array()) };
        }
        self.current.store(ptr::from_ref(generation).cast_mut(), Release);
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        // Link by link: a long chain would overflow the stack if each dropped the next.
        let mut link = std::mem::take(&mut self.first);
        while let Some(generation) = link.get_mut() {
            link = std::mem::take(&mut generation.next);
        }
    }
}
