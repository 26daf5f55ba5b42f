//! One open-addressed map of a fixed size, with one writer at a time and any number of readers.

use tidstore::raw::sync::Ordering::{Acquire, Relaxed, Release};
use tidstore::raw::sync::{AtomicUsize, UNDER_LOOM};
use tidstore::raw::{Array, Entry, Lazy, Slot, State, Value, probe, visit_entries};
use tidstore::{Id, Refusal};

/// One cache line.
const FIRST_SIZE: usize = 4;
/// A smaller map grows fourfold: it is copied less often, and leaves less behind.
const SMALL: usize = if UNDER_LOOM { 0 } else { 1024 };

/// An entry whose slot is empty was never used; one whose slot is closed is free for reuse.
pub(crate) struct Map {
    entries: Array<Entry>,
    /// The most steps that any insertion took. It ends a search once no entry is unused any more.
    reach: AtomicUsize,
    /// The map that replaced this one.
    pub(crate) next: Lazy<Map>,
}

impl Map {
    /// A larger map with `old`'s values.
    pub(crate) fn larger_than(old: Option<&Map>) -> Result<Self, Refusal> {
        let grown = |len| if len < SMALL { 4 * len } else { 2 * len };
        let entries = Array::new(old.map_or(FIRST_SIZE, |old| grown(old.entries.len())))?;
        let new = Self { entries, reach: AtomicUsize::new(0), next: Lazy::new() };
        old.inspect(|old| old.visit(&mut |id, value| new.insert(id, value)));
        Ok(new)
    }

    /// Beyond three quarters full, linear probing slows down quickly.
    pub(crate) fn has_room_for(&self, values: usize) -> bool {
        4 * values <= 3 * self.entries.len()
    }

    /// The slot of `id` among `entries`. Read it afresh: the value seen here may have been the entry's
    /// last owner's.
    #[inline(always)]
    fn owned_by<'a>(id: Id, entries: impl IntoIterator<Item = &'a Entry>) -> Option<&'a Slot> {
        for entry in entries {
            // The slot is read before the id, so that the id is no older than the value: neither
            // the zero of an unused entry nor the id of a removed value can match.
            let state = entry.slot.state();
            if entry.id.load(Acquire) == id && state.value().is_some() {
                return Some(&entry.slot);
            }
            if state == State::Empty {
                break;
            }
        }
        None
    }

    #[inline(always)]
    pub(crate) fn slot(&self, id: Id) -> Option<&Slot> {
        let [first, wrapped] = probe(&self.entries, id);
        let reach = self.reach.load(Relaxed);
        if reach < first.len() {
            Self::owned_by(id, &first[..=reach])
        } else {
            Self::wrapping(id, first, wrapped, reach)
        }
    }

    #[cold]
    fn wrapping<'a>(
        id: Id,
        first: &'a [Entry],
        wrapped: &'a [Entry],
        reach: usize,
    ) -> Option<&'a Slot> {
        Self::owned_by(id, first.iter().chain(wrapped).take(reach + 1))
    }

    /// Adds an id that is absent, to a map that has room.
    pub(crate) fn insert(&self, id: Id, value: Value) {
        let mut entries = probe(&self.entries, id).into_iter().flatten().enumerate();
        let (steps, entry) =
            entries.find(|(_, entry)| entry.slot.get().is_none()).expect("the map has room");
        if steps > self.reach.load(Relaxed) {
            self.reach.store(steps, Relaxed);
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
        visit_entries(&self.entries, crate::SHARDS, each);
    }
}
