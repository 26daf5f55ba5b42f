//! The word at the start of each slot of a column, and the list that it links the slot into.

use crate::sanitizer;
use crate::sync::AtomicPtr;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The bits of a slot's word that say what it holds. The rest is the address of the list's next slot.
/// `tidstore.hpp` tests `READY` too.
const READY: usize = 1;
const FILLED: usize = 2;
const LISTED: usize = 4;
const FLAGS: usize = READY | FILLED | LISTED;

/// What a slot holds, and who may use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// No value.
    Empty = 0,
    /// A value that is being built or destroyed. Its thread finds it, but a visit does not.
    Private = READY as isize,
    /// A value that an exited thread left. A visit finds it, but the fast path does not, so the area's
    /// next holder goes through the slow path once.
    Left = FILLED as isize,
    /// A value that both its thread and a visit find.
    Ready = (READY | FILLED) as isize,
}

/// One thread's place in a [`Column`](crate::Column). Areas are never freed, so it can always be read,
/// but it belongs to the column only until that is dropped.
#[derive(Clone, Copy, Debug)]
pub struct Slot(NonNull<AtomicPtr<u8>>);

// SAFETY: it gives access to an atomic word, and otherwise only a raw pointer.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

impl Slot {
    /// # Safety
    ///
    /// `address` is a multiple of 8, and lies in an area at an offset that no cache has.
    #[inline(always)]
    pub(crate) unsafe fn at(address: *mut u8) -> Self {
        // SAFETY: no area lies at null.
        Self(unsafe { NonNull::new_unchecked(address.cast()) })
    }

    #[inline(always)]
    pub(crate) fn address(self) -> *mut u8 {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    fn word(&self) -> &AtomicPtr<u8> {
        // SAFETY: by the promise made to `at`.
        unsafe { self.0.as_ref() }
    }

    /// The fast path's test. It is relaxed, because the caller either wrote the value or took over the
    /// area from the thread that did.
    #[inline(always)]
    pub(crate) fn is_ready(self) -> bool {
        self.word().load(Relaxed) as usize & READY != 0
    }

    #[inline]
    pub(crate) fn is_listed(self) -> bool {
        !self.word().load(Relaxed).is_null()
    }

    /// Makes the fast path miss, whichever column has the slot by now. A `Ready` slot becomes `Left`.
    pub(crate) fn withdraw(self) {
        let without_ready =
            |word: *mut u8| (word as usize & READY != 0).then(|| word.wrapping_sub(READY));
        let _ = self.word().fetch_update(Relaxed, Relaxed, without_ready);
    }

    #[inline]
    pub(crate) fn unlist(self) {
        self.word().store(ptr::null_mut(), Relaxed);
    }

    /// What it holds. Acquire pairs with [`Slot::set`], so whoever finds a value sees all of it.
    #[inline]
    pub fn state(self) -> State {
        let word = self.word().load(Acquire) as usize;
        sanitizer::acquire(self.address());
        match (word & READY != 0, word & FILLED != 0) {
            (false, false) => State::Empty,
            (true, false) => State::Private,
            (false, true) => State::Left,
            (true, true) => State::Ready,
        }
    }

    /// Whether a visit finds a value here.
    #[inline]
    pub fn is_filled(self) -> bool {
        matches!(self.state(), State::Left | State::Ready)
    }

    /// # Safety
    ///
    /// The slot is listed in a column that is alive, nobody else is setting it, and it holds what
    /// `state` says.
    #[inline]
    pub unsafe fn set(self, state: State) {
        let word = self.word().load(Relaxed);
        let without_state = word.wrapping_sub(word as usize & State::Ready as usize);
        sanitizer::release(self.address());
        self.word().store(without_state.wrapping_add(state as usize), Release);
    }
}

/// The slots of one column that threads have used, so that a visit need not search every area.
#[derive(Default)]
pub(crate) struct SlotList(AtomicPtr<u8>);

impl SlotList {
    /// Adds `slot`, unless it is listed already or this is a signal handler that interrupted its adding.
    ///
    /// # Safety
    ///
    /// `slot` is the calling thread's, in the column that has this list.
    #[inline]
    pub(crate) unsafe fn add(&self, slot: Slot) {
        let listed_before = |next: *mut u8| next.wrapping_add(LISTED);
        let null = ptr::null_mut();
        if slot.word().compare_exchange(null, listed_before(null), Relaxed, Relaxed).is_ok() {
            // Release pairs with the acquire in `iter`, for this link and for those before it.
            let _ = self.0.fetch_update(Release, Relaxed, |first| {
                slot.word().store(listed_before(first), Relaxed);
                Some(slot.address())
            });
        }
    }

    /// [`SlotList::add`] for an empty list that nobody else can reach yet.
    #[inline]
    pub(crate) fn start_with(&self, slot: Slot) {
        slot.word().store(ptr::null_mut::<u8>().wrapping_add(LISTED), Relaxed);
        self.0.store(slot.address(), Relaxed);
    }

    #[inline]
    pub(crate) fn iter(&self) -> Slots {
        Slots(NonNull::new(self.0.load(Acquire).cast()).map(Slot))
    }

    /// Empties the list, for a caller who has sole use of it, and gives what it held.
    #[inline]
    pub(crate) fn take(&self) -> Slots {
        let slots = self.iter();
        self.0.store(ptr::null_mut(), Relaxed);
        slots
    }
}

/// An iterator over the slots that a column had listed when the iterator was made.
#[derive(Clone, Debug, Default)]
pub struct Slots(Option<Slot>);

impl Iterator for Slots {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        let slot = self.0?;
        let word = slot.word().load(Relaxed);
        self.0 = NonNull::new(word.wrapping_sub(word as usize & FLAGS).cast()).map(Slot);
        Some(slot)
    }
}

#[cfg(all(loom, test))]
mod model {
    use super::*;
    use loom::cell::UnsafeCell;

    #[repr(C)]
    #[derive(Default)]
    struct Filled(AtomicPtr<u8>, UnsafeCell<u32>);

    fn fill(list: &SlotList, place: &'static Filled, value: u32) {
        // SAFETY: the place is leaked, and only this thread writes it.
        unsafe {
            let slot = Slot::at((place as *const Filled).cast_mut().cast());
            list.add(slot);
            place.1.with_mut(|content| *content = value);
            slot.set(State::Ready);
            slot.set(State::Left);
        }
    }

    fn visit(list: &SlotList) -> Vec<u32> {
        // SAFETY: each slot is a `Filled`, and loom checks that its value was written before this.
        let read =
            |slot: Slot| unsafe { (*slot.address().cast::<Filled>()).1.with(|content| *content) };
        let mut values = Vec::from_iter(list.iter().filter(|slot| slot.is_filled()).map(read));
        values.sort_unstable();
        values
    }

    #[test]
    fn loom_a_visit_sees_whole_values_once_while_threads_add_theirs() {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(3);
        model.check(|| {
            let (list, places) = &*Box::leak(Box::<(SlotList, [Filled; 3])>::default());
            fill(list, &places[0], 1);
            let adders =
                [2, 3].map(|n| loom::thread::spawn(move || fill(list, &places[n - 1], n as u32)));
            let seen = visit(list);
            assert!(seen[0] == 1 && seen.windows(2).all(|pair| pair[0] < pair[1]), "{seen:?}");
            adders.into_iter().for_each(|adder| adder.join().unwrap());
            assert_eq!(visit(list), [1, 2, 3]);
        });
    }
}
