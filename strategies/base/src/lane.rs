//! Free lists that any thread or signal handler can use without ever waiting.
//!
//! A lane is a stock of free items under a lock that is only ever tried. Whoever finds a lane busy goes
//! on to the next one, and adds one if all are busy. An item always goes back to the lane that made
//! it; if that lane is busy, the item is left in its inbox. So the code that manages a stock is plain
//! sequential code, and a holder that is suspended, or lost in a fork, holds up nobody.

use crate::error::OutOfMemory;
use crate::sanitizer;
use crate::sync::{const_unless_loom, AtomicBool, AtomicPtr};
use std::cell::UnsafeCell;
use std::mem::size_of;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// The first word of an item, which links it to the next one while it is in an inbox.
pub(crate) type Link = *mut u8;

/// What a lane guards.
pub(crate) trait Stock: Send + Sized + 'static {
    const EMPTY: Self;

    /// Memory for one more lane, which is never freed.
    fn lane_memory(bytes: usize) -> Result<NonNull<u8>, OutOfMemory>;

    /// # Safety
    ///
    /// `item` came from this stock, and nobody else uses it any more.
    unsafe fn restock(&mut self, item: NonNull<u8>);
}

pub(crate) struct Lane<S> {
    busy: AtomicBool,
    /// Items are added one by one and taken all at once, which rules out the ABA problem.
    inbox: AtomicPtr<u8>,
    next: AtomicPtr<Lane<S>>,
    stock: UnsafeCell<S>,
}

// SAFETY: `busy` lets one thread at a time reach the stock, which is `Send`.
unsafe impl<S: Stock> Sync for Lane<S> {}

impl<S: Stock> Lane<S> {
    const_unless_loom! {
        pub(crate) fn new() -> Self {
            Self {
                busy: AtomicBool::new(false),
                inbox: AtomicPtr::new(ptr::null_mut()),
                next: AtomicPtr::new(ptr::null_mut()),
                stock: UnsafeCell::new(S::EMPTY),
            }
        }
    }

    /// Enters the first lane from this one on that is not busy.
    #[inline]
    pub(crate) fn enter(&'static self) -> Result<Entered<S>, OutOfMemory> {
        let mut lane = self;
        loop {
            match lane.try_enter() {
                Some(entered) => return Ok(entered),
                None => lane = lane.next_or_new()?,
            }
        }
    }

    #[inline]
    fn try_enter(&'static self) -> Option<Entered<S>> {
        // Acquire pairs with the release in `Entered::drop`.
        self.busy.compare_exchange(false, true, Acquire, Relaxed).ok()?;
        sanitizer::acquire(self);
        let mut entered = Entered(self);
        if !self.inbox.load(Relaxed).is_null() {
            entered.empty_inbox();
        }
        Some(entered)
    }

    #[cold]
    fn next_or_new(&self) -> Result<&'static Self, OutOfMemory> {
        let mut next = self.next.load(Acquire);
        if next.is_null() {
            let new = S::lane_memory(size_of::<Self>())?.cast::<Self>().as_ptr();
            // SAFETY: the memory is ours, and fits a lane.
            unsafe { new.write(Self::new()) };
            // If another thread added a lane first, ours goes behind it, where it may yet be of use.
            let mut last = self;
            while let Err(later) = last.next.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire)
            {
                // SAFETY: lanes are written before they are linked, and are never freed.
                last = unsafe { &*later };
            }
            next = self.next.load(Acquire);
        }
        // SAFETY: as above.
        Ok(unsafe { &*next })
    }

    /// # Safety
    ///
    /// `item` came from this lane's stock, starts with a [`Link`], and is the caller's to give.
    #[inline]
    pub(crate) unsafe fn give_back(&'static self, item: NonNull<u8>) {
        if let Some(mut stock) = self.try_enter() {
            // SAFETY: as the caller promises.
            return unsafe { stock.restock(item) };
        }
        // Release pairs with the acquire in `empty_inbox`.
        let _ = self.inbox.fetch_update(Release, Relaxed, |first| {
            // SAFETY: the item is ours until the exchange succeeds.
            unsafe { item.cast::<Link>().as_ptr().write(first) };
            sanitizer::release(&self.inbox);
            Some(item.as_ptr())
        });
    }
}

/// Sole use of a lane's stock.
pub(crate) struct Entered<S: Stock>(&'static Lane<S>);

impl<S: Stock> Entered<S> {
    /// The lane that this stock's items must go back to.
    pub(crate) fn lane(&self) -> &'static Lane<S> {
        self.0
    }

    #[cold]
    fn empty_inbox(&mut self) {
        let mut link = self.0.inbox.swap(ptr::null_mut(), Acquire);
        sanitizer::acquire(&self.0.inbox);
        while let Some(item) = NonNull::new(link) {
            // SAFETY: `give_back` was given the item and linked it, and the swap made it ours.
            unsafe {
                link = item.cast::<Link>().as_ptr().read();
                self.restock(item);
            }
        }
    }
}

impl<S: Stock> Deref for Entered<S> {
    type Target = S;

    fn deref(&self) -> &S {
        // SAFETY: we set `busy`, which keeps everyone else out.
        unsafe { &*self.0.stock.get() }
    }
}

impl<S: Stock> DerefMut for Entered<S> {
    fn deref_mut(&mut self) -> &mut S {
        // SAFETY: as above.
        unsafe { &mut *self.0.stock.get() }
    }
}

impl<S: Stock> Drop for Entered<S> {
    #[inline]
    fn drop(&mut self) {
        sanitizer::release(self.0);
        self.0.busy.store(false, Release);
    }
}
