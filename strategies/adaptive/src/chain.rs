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
    /// The current generation, or null while the mover has work left.
    at_rest: AtomicPtr<Generation>,
    /// Null stands for the first generation.
    current: AtomicPtr<Generation>,
    /// Owns the chain. Readers are not tracked, so no generation is freed before the table.
    pub(crate) first: Lazy<Generation>,
}

impl Chain {
    const_unless_loom! {
        pub(crate) fn new() -> Self {
            Self { array: Window::new(), at_rest: AtomicPtr::new(ptr::null_mut()), current: AtomicPtr::new(ptr::null_mut()), first: Lazy::new() }
        }
    }

    /// The current generation, unless the mover has work left.
    #[inline(always)]
    pub(crate) fn at_rest(&self) -> Option<&Generation> {
        // SAFETY: it is null or in the chain. Acquire pairs with the mover's release, so all that
        // was copied into the generation is visible.
        unsafe { self.at_rest.load(Acquire).as_ref() }
    }

    /// Where the chain starts for every search.
    #[inline]
    pub(crate) fn current(&self) -> Option<&Generation> {
        // SAFETY: as in `at_rest`.
        unsafe { self.current.load(Acquire).as_ref() }.or_else(|| self.first.get())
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

    /// Says whether the mover has work left, which sends every map lookup by the slow path to help.
    ///
    /// # Safety
    ///
    /// The caller is the mover.
    pub(crate) unsafe fn set_at_rest(&self, at_rest: bool) {
        let current = self.current().filter(|_| at_rest);
        if let Some(current) = current {
            // SAFETY: the caller is the mover. This matters for the first generation, which has had no move.
            unsafe { self.show_array(current) };
        }
        self.at_rest.store(current.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }

    /// # Safety
    ///
    /// The caller is the mover, the chain is not at rest, and `successor` follows the current generation.
    pub(crate) unsafe fn make_current(&self, successor: &Generation) {
        // SAFETY: the caller is the mover.
        unsafe { self.show_array(successor) };
        self.current.store(ptr::from_ref(successor).cast_mut(), Release);
    }

    /// # Safety
    ///
    /// The caller is the mover, and `generation` is the current one or its successor.
    unsafe fn show_array(&self, generation: &Generation) {
        if generation.array_ids().start == 0 && generation.array().len() > self.array.slots().len()
        {
            // SAFETY: it is longer than the last, and the chain keeps them all.
            unsafe { self.array.show(generation.array()) };
        }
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
