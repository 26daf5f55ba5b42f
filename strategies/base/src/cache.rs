//! Each thread's note of where its own value in a table lies.
//!
//! A cache has a *ticket*: its offset in the low bits, and above them a version that never repeats at
//! that offset. An entry counts only while it carries the current ticket, so a table makes every thread
//! forget its entry by changing one word.

use crate::area::{CacheEntry, NEAR};
use crate::lease::{LazyLease, Purpose};
use crate::thread;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{compiler_fence, AtomicUsize};

/// What adding to a ticket makes the next version.
const VERSION: usize = NEAR;
/// Its offset is 0, where every area has a ticket of 0, so it matches nothing.
const NO_TICKET: usize = VERSION;

/// Remembers one address for each thread, until that thread exits. Nothing here waits or calls `malloc`.
///
/// It is relaxed throughout: a thread reads only the entries that it wrote, and whoever takes a value out
/// of a table must already be ordered before the next use of that value's id.
pub struct Cache {
    ticket: AtomicUsize,
    lease: LazyLease,
}

impl Default for Cache {
    fn default() -> Self {
        Self::new()
    }
}

impl Cache {
    /// An empty cache.
    pub const fn new() -> Self {
        Self { ticket: AtomicUsize::new(NO_TICKET), lease: LazyLease::new() }
    }

    /// What the calling thread last [`set`](Cache::set), unless that has been forgotten.
    #[inline(always)]
    pub fn get(&self) -> Option<NonNull<u8>> {
        // SAFETY: that is the calling thread's base.
        unsafe { self.get_at(thread::base()) }
    }

    /// [`Cache::get`], for a caller who has read the base itself.
    ///
    /// # Safety
    ///
    /// `base` was just read from [`thread::base_address`].
    #[inline(always)]
    pub unsafe fn get_at(&self, base: *mut u8) -> Option<NonNull<u8>> {
        let ticket = self.ticket.load(Relaxed);
        // SAFETY: the offset is 0 or a cache's, and lies in the first segment.
        let entry = unsafe { &*thread::near_address(base, ticket % VERSION).cast::<CacheEntry>() };
        let is_current = entry.ticket.load(Relaxed) == ticket;
        // A signal handler that runs now can only store this same table's value here.
        compiler_fence(SeqCst);
        // SAFETY: an entry gets its value before its ticket.
        is_current.then(|| unsafe { NonNull::new_unchecked(entry.value.load(Relaxed)) })
    }

    /// Gets the memory that the calling thread's entry needs, if that can be had.
    #[inline]
    pub fn reserve(&self) {
        if self.lease.get().is_none() {
            self.take_offset();
        }
        let _ = thread::find_or_map(0);
    }

    /// Remembers `value` for the calling thread, if [`Cache::reserve`] has made room. This takes no memory,
    /// so a read may call it.
    #[inline]
    pub fn set(&self, value: NonNull<u8>) {
        let ticket = self.ticket.load(Relaxed);
        if ticket == NO_TICKET {
            return;
        }
        if let Some(address) = thread::find_cached(ticket % VERSION) {
            // SAFETY: it is a cache's offset in our own area.
            let entry = unsafe { &*address.cast::<CacheEntry>() };
            entry.value.store(value.as_ptr(), Relaxed);
            compiler_fence(SeqCst);
            entry.ticket.store(ticket, Relaxed);
        }
    }

    #[cold]
    fn take_offset(&self) {
        // With an offset that the fast path cannot reach, the cache stays empty.
        if let Ok(Some(lease)) = self.lease.take(Purpose::Cache, |_| None) {
            if lease.offset < NEAR {
                self.ticket.store(after(lease.last_ticket.load(Relaxed)), Relaxed);
            }
        }
    }

    /// Makes every thread forget its entry. Call it before a value leaves the table.
    #[inline]
    pub fn forget_all(&self) {
        let _ = self
            .ticket
            .fetch_update(Relaxed, Relaxed, |ticket| (ticket != NO_TICKET).then(|| after(ticket)));
    }
}

/// The next version of `ticket`. When the versions run out, the cache stops working rather than repeat one.
fn after(ticket: usize) -> usize {
    ticket.checked_add(VERSION).unwrap_or(NO_TICKET)
}

impl Drop for Cache {
    fn drop(&mut self) {
        let ticket = *self.ticket.get_mut();
        match self.lease.get() {
            Some(lease) if ticket != NO_TICKET => lease.last_ticket.store(ticket, Relaxed),
            Some(lease) if lease.offset >= NEAR => {}
            // There is no offset, or its versions have run out and it must not be used again.
            _ => return,
        }
        // SAFETY: the lease knows the last ticket that any entry can carry.
        unsafe { self.lease.give_back() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_whose_versions_run_out_misses_from_then_on() {
        let (cache, value) = (Cache::new(), NonNull::dangling());
        cache.set(value);
        assert_eq!(cache.get(), None, "setting alone takes no offset and no area");
        cache.reserve();
        cache.set(value);
        assert_eq!(cache.get(), Some(value));

        cache.ticket.fetch_or(!(VERSION - 1), Relaxed);
        for _ in 0..3 {
            cache.forget_all();
            cache.set(value);
            assert_eq!(cache.get(), None);
        }
    }
}
