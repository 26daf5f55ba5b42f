//! One open-addressed map of a fixed size, with one writer at a time and any number of readers.

use tidstore::raw::sync::AtomicUsize;
use tidstore::raw::sync::Ordering::{Acquire, Relaxed, Release};
use tidstore::raw::{Array, Entry, Lazy, Slot, State, Value, probe};
use tidstore::{Id, Refusal};

/// One cache line.
const FIRST_SIZE: usize = 4;

/// An entry whose slot is empty was never used; one whose slot is closed is free for reuse.
pub(crate) struct Map {
    entries: Array<Entry>,
    /// The most steps that any insertion took. It ends a search once no entry is unused any more.
    reach: AtomicUsize,
    /// The map that replaced this one.
    pub(crate) next: Lazy<Map>,
}

impl Map {
    /// A map with `old`'s values and twice its size.
    pub(crate) fn larger_than(old: Option<&Map>) -> Result<Self, Refusal> {
        let entries = Array::new(old.map_or(FIRST_SIZE, |old| 2 * old.entries.len()))?;
        let new = Self { entries, reach: AtomicUsize::new(0), next: Lazy::new() };
        old.inspect(|old| old.visit(&mut |id, value| new.insert(id, value)));
        Ok(new)
    }

    /// Beyond three quarters full, linear probing slows down quickly.
    pub(crate) fn has_room_for(&self, values: usize) -> bool {
        4 * values <= 3 * self.entries.len()
    }

    /// The slot of `id`. Read it afresh: the value seen here may have been the entry's last owner's.
    #[inline(always)]
    pub(crate) fn slot(&self, id: Id) -> Option<&Slot> {
        let mut steps = 0;
        probe(&self.entries, id, |entry| {
            // The slot is read before the id, so that the id is no older than the value: neither
            // the zero of an unused entry nor the id of a removed value can match.
            match entry.slot.state() {
                State::Full(_) if entry.id.load(Acquire) == id => return Some(Some(&entry.slot)),
                State::Empty => return Some(None),
                _ => steps += 1,
            }
            (steps > self.reach.load(Relaxed)).then_some(None)
        })?
    }

    /// Adds an id that is absent, to a map that has room.
    pub(crate) fn insert(&self, id: Id, value: Value) {
        let mut steps = 0;
        let free = probe(&self.entries, id, |entry| {
            steps += 1;
            entry.slot.get().is_none().then_some(entry)
        });
        let entry = free.expect("the map has room");
        if steps - 1 > self.reach.load(Relaxed) {
            self.reach.store(steps - 1, Relaxed);
        }
        // Release: a reader that sees this id no longer sees the last owner's value.
        entry.id.store(id, Release);
        entry.slot.set(State::Full(value));
    }

    pub(crate) fn remove(&self, id: Id) -> Option<Value> {
        let slot = self.slot(id)?;
        slot.get().inspect(|_| slot.set(State::Closed))
    }

    /// No removal overlaps a visit, so an entry that has a value keeps its id.
    #[inline]
    pub(crate) fn visit(&self, each: &mut impl FnMut(Id, Value)) {
        for entry in self.entries.iter() {
            if let Some(value) = entry.slot.get() {
                each(entry.id.load(Relaxed), value);
            }
        }
    }
}
