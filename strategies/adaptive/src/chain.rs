//! A table's generations, and which of them is current.

use crate::generation::{Generation, Pinned};
use std::ptr;
use tidstore::const_unless_loom;
use tidstore::raw::sync::AtomicPtr;
use tidstore::raw::sync::Ordering::{Acquire, Relaxed, Release};
use tidstore::raw::{Lazy, Window};

/// A bit that no generation's address has.
const BUSY: usize = 1;

pub(crate) struct Chain {
    /// The current generation's array, if it starts at id 0. Keeping it here saves lookups a load.
    pub(crate) array: Window,
    /// The current generation, with the bit [`BUSY`] set while the mover has work left. Null stands for
    /// the first generation.
    current: AtomicPtr<Generation>,
    /// Owns the chain. Readers are not tracked, so no generation is freed before the table.
    pub(crate) first: Lazy<Generation>,
}

impl Chain {
    const_unless_loom! {
        pub(crate) fn new() -> Self {
            Self { array: Window::new(), current: AtomicPtr::new(ptr::without_provenance_mut(BUSY)), first: Lazy::new() }
        }
    }

    /// The current generation, unless the mover has work left.
    #[inline(always)]
    pub(crate) fn at_rest(&self) -> Option<&Generation> {
        // Acquire pairs with the mover's release, so all that was copied into the generation is visible.
        let word = self.current.load(Acquire);
        // SAFETY: without the bit, it is in the chain.
        (word.addr() & BUSY == 0).then(|| unsafe { &*word })
    }

    /// Whether `at_rest` would give `generation`.
    #[inline(always)]
    pub(crate) fn is_at_rest_in(&self, generation: &Generation) -> bool {
        ptr::eq(generation, self.current.load(Acquire))
    }

    /// Where the chain starts for every search.
    #[inline]
    pub(crate) fn current(&self) -> Option<&Generation> {
        let made_current = self.current.load(Acquire).map_addr(|word| word & !BUSY);
        // SAFETY: it is null or in the chain.
        unsafe { made_current.as_ref() }.or_else(|| self.first.get())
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

    /// Makes `generation` current, if it is not already. While `is_busy`, every lookup in a map takes
    /// the slow path, where it helps the mover.
    ///
    /// # Safety
    ///
    /// The caller is the mover, and `generation` is the current one or its successor.
    pub(crate) unsafe fn set_current(&self, generation: &Generation, is_busy: bool) {
        let word = ptr::from_ref(generation)
            .cast_mut()
            .map_addr(|word| word | if is_busy { BUSY } else { 0 });
        if self.current.load(Relaxed) == word {
            return;
        }
        if generation.array_ids().start == 0 && generation.array().len() > self.array.slots().len()
        {
            // SAFETY: it is longer than the last, the chain keeps them all, and there is one mover.
            unsafe { self.array.show(generation.array()) };
        }
        self.current.store(word, Release);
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
