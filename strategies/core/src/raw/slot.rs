//! The word in which a strategy keeps a value.

use super::Zeroed;
use super::sync::AtomicPtr;
use super::sync::Ordering::{AcqRel, Acquire, Release};
use std::ptr::{self, NonNull};

/// The address of a table's value. A strategy stores it and gives it back, and never looks behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(NonNull<u8>);

// SAFETY: only the table reads through the address, and it has its own bounds for that.
unsafe impl Send for Value {}
// SAFETY: as above.
unsafe impl Sync for Value {}

impl Value {
    #[inline(always)]
    pub(crate) fn new(place: NonNull<u8>) -> Self {
        Self(place)
    }

    #[inline(always)]
    pub(crate) fn as_ptr(self) -> NonNull<u8> {
        self.0
    }
}

/// What a [`Slot`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing yet.
    Empty,
    /// No value, and a mark whose meaning is up to the strategy, such as "moved elsewhere".
    Closed,
    /// A value.
    Full(Value),
}

/// No value lies in the first page, so its addresses are free to be marks.
const CLOSED: *mut u8 = ptr::without_provenance_mut(1);

impl State {
    #[inline(always)]
    fn of(word: *mut u8) -> Self {
        match NonNull::new(word) {
            Some(place) if word > CLOSED => Self::Full(Value(place)),
            Some(_) => Self::Closed,
            None => Self::Empty,
        }
    }

    #[inline(always)]
    fn word(self) -> *mut u8 {
        match self {
            Self::Empty => ptr::null_mut(),
            Self::Closed => CLOSED,
            Self::Full(value) => value.0.as_ptr(),
        }
    }

    /// The value, if there is one.
    #[inline(always)]
    pub fn value(self) -> Option<Value> {
        if let Self::Full(value) = self { Some(value) } else { None }
    }
}

/// An atomic [`State`]. Every write is a release and every read an acquire, so whoever finds a value
/// sees it whole.
#[derive(Debug, Default)]
pub struct Slot(AtomicPtr<u8>);

// SAFETY: zeros are a null pointer, which is `State::Empty`.
unsafe impl Zeroed for Slot {
    fn zeroed() -> Self {
        Self::default()
    }
}

impl Slot {
    /// What it holds.
    #[inline(always)]
    pub fn state(&self) -> State {
        State::of(self.0.load(Acquire))
    }

    /// Its value, if it has one.
    #[inline(always)]
    pub fn get(&self) -> Option<Value> {
        let word = self.0.load(Acquire);
        // SAFETY: an address above the mark is not null.
        (word > CLOSED).then(|| Value(unsafe { NonNull::new_unchecked(word) }))
    }

    /// Overwrites it. Only for a caller who knows that nobody else is writing it.
    #[inline(always)]
    pub fn set(&self, state: State) {
        self.0.store(state.word(), Release);
    }

    /// Sets it if it is empty. Returns what it holds now.
    #[inline(always)]
    pub fn offer(&self, state: State) -> State {
        self.0
            .compare_exchange(ptr::null_mut(), state.word(), AcqRel, Acquire)
            .map_or_else(State::of, |_| state)
    }

    /// [`Slot::offer`] for a strategy that never closes slots.
    #[inline(always)]
    pub fn publish(&self, value: Value) -> Value {
        self.offer(State::Full(value)).value().expect("the slot is never closed")
    }

    /// Empties it and returns its value, with the same condition as [`Slot::set`].
    #[inline]
    pub fn take(&self) -> Option<Value> {
        self.get().inspect(|_| self.set(State::Empty))
    }
}

/// Whether none of `slots` has a value. It takes one branch for all of them.
#[inline(always)]
pub(super) fn are_vacant(slots: &[Slot]) -> bool {
    slots.iter().fold(0, |any, slot| any | slot.0.load(Acquire).addr()) <= CLOSED.addr()
}
