//! Things that are reused and never freed: areas and offsets.

use crate::error::OutOfMemory;
use crate::lane::{Entered, Lane, Link, Stock};
use crate::system::pool;
use std::cell::{Cell, UnsafeCell};
use std::mem::size_of;
use std::ops::Deref;
use std::ptr::{self, NonNull};

/// How many kinds of item a recycler can keep apart.
pub(crate) const SHELVES: usize = 10;

/// Keeps idle `T`s on numbered shelves. The one that came back last goes out first.
pub(crate) type Recycler<T> = Lane<Shelves<T>>;

pub(crate) struct Shelves<T: Send + 'static>([*mut Item<T>; SHELVES]);

// SAFETY: the shelves own their items, which are `Send`.
unsafe impl<T: Send> Send for Shelves<T> {}

#[repr(C)]
pub(crate) struct Item<T: Send + 'static> {
    link: UnsafeCell<Link>,
    home: &'static Recycler<T>,
    /// Where it goes when it is given back.
    shelf: Cell<usize>,
    value: T,
}

impl<T: Send> Stock for Shelves<T> {
    const EMPTY: Self = Self([ptr::null_mut(); SHELVES]);

    fn lane_memory(bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        pool::allocate(bytes)
    }

    #[inline]
    unsafe fn restock(&mut self, item: NonNull<u8>) {
        let item = item.cast::<Item<T>>().as_ptr();
        // SAFETY: `add` made the item, and it is ours.
        unsafe {
            let top = &mut self.0[(*item).shelf.get()];
            (*item).link.get().write(top.cast());
            *top = item;
        }
    }
}

impl<T: Send> Entered<Shelves<T>> {
    /// Takes an item off `shelf`. It is the caller's until [`Item::give_back`].
    #[inline]
    pub(crate) fn take(&mut self, shelf: usize) -> Option<&'static Item<T>> {
        self.take_if(shelf, |_| true)
    }

    /// The same for the first item on `shelf` that is `wanted`.
    #[inline]
    pub(crate) fn take_if(
        &mut self,
        shelf: usize,
        wanted: impl Fn(&T) -> bool,
    ) -> Option<&'static Item<T>> {
        let mut link: *mut *mut Item<T> = &mut (**self).0[shelf];
        // SAFETY: items are never freed, and the links of those on our shelves are ours.
        unsafe {
            loop {
                let item = (*link).as_ref()?;
                if wanted(item) {
                    *link = item.link.get().read().cast();
                    return Some(item);
                }
                link = item.link.get().cast();
            }
        }
    }

    /// Puts a new item on `shelf`.
    pub(crate) fn add(&mut self, shelf: usize, value: T) -> Result<(), OutOfMemory> {
        let place = pool::allocate(size_of::<Item<T>>())?;
        let item = Item {
            link: UnsafeCell::new(ptr::null_mut()),
            home: self.lane(),
            shelf: shelf.into(),
            value,
        };
        // SAFETY: the pool aligns a block to its size, so the place fits an item, which is then ours.
        unsafe {
            place.cast::<Item<T>>().as_ptr().write(item);
            self.restock(place);
        }
        Ok(())
    }
}

impl<T: Send> Item<T> {
    /// Chooses the shelf that an item which the caller has taken will go back to.
    pub(crate) fn reshelve(&self, shelf: usize) {
        self.shelf.set(shelf);
    }

    /// # Safety
    ///
    /// The caller took this item, and does not use it again.
    #[inline]
    pub(crate) unsafe fn give_back(&'static self) {
        // SAFETY: it came from `home`, starts with a link, and is the caller's to give.
        unsafe { self.home.give_back(NonNull::from(self).cast()) };
    }
}

impl<T: Send> Deref for Item<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take_or_add<T: Send>(
        recycler: &'static Recycler<T>,
        new: impl FnOnce() -> T,
    ) -> &'static Item<T> {
        let mut shelves = recycler.enter().unwrap();
        shelves.take(0).unwrap_or_else(|| {
            shelves.add(0, new()).unwrap();
            shelves.take(0).unwrap()
        })
    }

    #[cfg(not(loom))]
    #[test]
    fn a_stalled_holder_blocks_nobody_and_loses_nothing() {
        static RECYCLER: Recycler<u32> = Recycler::new();
        let first = take_or_add(&RECYCLER, || 1);

        let stalled = RECYCLER.enter().unwrap();
        // SAFETY: we took it, and take it again before its next use.
        unsafe { first.give_back() };
        for _ in 0..100_000 {
            let second = take_or_add(&RECYCLER, || 2);
            assert_eq!(**second, 2);
            // SAFETY: as above.
            unsafe { second.give_back() };
        }
        drop(stalled);
        assert!(ptr::eq(take_or_add(&RECYCLER, || 3), first));
    }

    #[cfg(loom)]
    #[test]
    fn loom_an_item_has_one_holder_at_a_time_and_none_is_lost() {
        use loom::cell::UnsafeCell;

        // Loom fails if two holders' writes to an item are not ordered.
        fn use_twice(recycler: &'static Recycler<UnsafeCell<u32>>) {
            for _ in 0..2 {
                let item = take_or_add(recycler, || UnsafeCell::new(0));
                // SAFETY: we hold the item until we give it back.
                unsafe {
                    item.with_mut(|uses| *uses += 1);
                    item.give_back();
                }
            }
        }
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(4);
        model.check(|| {
            let recycler = &*Box::leak(Box::new(Recycler::new()));
            let rival = loom::thread::spawn(move || use_twice(recycler));
            use_twice(recycler);
            rival.join().unwrap();

            // Staying in each lane makes `enter` go on to the next. Two threads use at most four.
            let mut lanes = [(); 4].map(|()| recycler.enter().unwrap());
            let items = lanes.iter_mut().flat_map(|lane| std::iter::from_fn(|| lane.take(0)));
            // SAFETY: the other thread has ended.
            assert_eq!(items.map(|item| item.with(|uses| unsafe { *uses })).sum::<u32>(), 4);
        });
    }
}
