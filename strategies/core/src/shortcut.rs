//! A cache in each thread of its own values, which makes an own slot three loads away for any id.
//!
//! Up to 63 tables at a time each hold one place in every thread's cache; further tables go without.
//! A table's *ticket* names its place and is never issued twice. A cached value counts only while
//! the ticket beside it is the table's, so the table forgets all threads' entries by changing it.

use crate::raw::Value;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, compiler_fence};

const PLACES: usize = u64::BITS as usize;
/// A ticket's low byte is its place, and the rest a serial number.
const SERIAL: u64 = 1 << u8::BITS;
/// Place 0 is nobody's, so its entry stays zero, which this never matches.
const NO_PLACE: u64 = SERIAL;

/// A bit for each place that a table holds.
static HELD: AtomicU64 = AtomicU64::new(1);
static NEXT_SERIAL: AtomicU64 = AtomicU64::new(SERIAL);

struct Cache {
    tickets: [AtomicU64; PLACES],
    values: [AtomicPtr<u8>; PLACES],
}

/// What the cache adds to each thread.
pub(crate) const BYTES: usize = size_of::<Cache>();

thread_local! {
    static CACHE: Cache = const {
        Cache { tickets: [const { AtomicU64::new(0) }; _], values: [const { AtomicPtr::new(ptr::null_mut()) }; _] }
    };
}

/// Forgets the calling thread's entries, for when its id changes.
fn forget_own() {
    CACHE.with(|cache| cache.tickets.iter().for_each(|ticket| ticket.store(0, Relaxed)));
}

fn place_of(ticket: u64) -> usize {
    usize::from(ticket as u8)
}

fn issue(place: usize) -> u64 {
    NEXT_SERIAL.fetch_add(SERIAL, Relaxed) | place as u64
}

/// A table's ticket. Relaxed throughout: entries are read only by the thread that wrote them, and
/// whoever takes a value out must already be ordered before the next use of its id.
pub(crate) struct Shortcut(AtomicU64);

impl Shortcut {
    pub(crate) const fn new() -> Self {
        Self(AtomicU64::new(NO_PLACE))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Option<Value> {
        let ticket = self.0.load(Relaxed);
        // SAFETY: every ticket's place is below `PLACES`, and an entry that has a ticket has a value.
        CACHE.with(|cache| unsafe {
            let is_ours = cache.tickets.get_unchecked(place_of(ticket)).load(Relaxed) == ticket;
            // A signal handler that runs now can only store this same table's value here.
            compiler_fence(SeqCst);
            is_ours.then(|| {
                Value::new(NonNull::new_unchecked(
                    cache.values.get_unchecked(place_of(ticket)).load(Relaxed),
                ))
            })
        })
    }

    /// Remembers the calling thread's value.
    #[inline]
    pub(crate) fn set(&self, value: Value) {
        if self.0.load(Relaxed) == NO_PLACE && HELD.load(Relaxed) != u64::MAX {
            self.find_place();
        }
        let ticket = self.0.load(Relaxed);
        if ticket != NO_PLACE {
            crate::local::on_new_id(forget_own);
            CACHE.with(|cache| {
                cache.values[place_of(ticket)].store(value.as_ptr().as_ptr(), Relaxed);
                compiler_fence(SeqCst);
                cache.tickets[place_of(ticket)].store(ticket, Relaxed);
            });
        }
    }

    #[cold]
    fn find_place(&self) {
        // Adding one sets the lowest clear bit.
        if let Ok(held) =
            HELD.fetch_update(Relaxed, Relaxed, |held| Some(held | held.checked_add(1)?))
        {
            let ticket = issue(held.trailing_ones() as usize);
            if self.0.compare_exchange(NO_PLACE, ticket, Relaxed, Relaxed).is_err() {
                drop(Self(AtomicU64::new(ticket)));
            }
        }
    }

    /// Forgets every thread's entry. Call it before a value leaves the table.
    pub(crate) fn forget_all(&self) {
        let ticket = self.0.load(Relaxed);
        if ticket != NO_PLACE {
            self.0.store(issue(place_of(ticket)), Relaxed);
        }
    }
}

impl Drop for Shortcut {
    fn drop(&mut self) {
        let ticket = *self.0.get_mut();
        if ticket != NO_PLACE {
            HELD.fetch_and(!(1 << place_of(ticket)), Relaxed);
        }
    }
}
