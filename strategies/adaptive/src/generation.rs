//! One array and one map, both of a fixed size, and the walk along the chain of them.

use crate::shape::Shape;
use std::ops::Deref;
use std::ptr::NonNull;
use tidstore::raw::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use tidstore::raw::sync::{AtomicUsize, fence};
use tidstore::raw::{Array, Entry, Lazy, Slot, State, Value, probe};
use tidstore::{Id, Refusal};

/// In place of an entry's id: not claimed yet. The array always has ids 0 and 1, so no entry does.
const UNCLAIMED: Id = 0;
/// In place of an entry's id: never to be claimed. A search that meets it goes to the next generation.
const SEALED: Id = 1;

/// The bit of [`Writes::pins`] that says that a successor has become current.
const RETIRED: usize = 1 << (usize::BITS - 1);

#[repr(C)]
pub(crate) struct Generation {
    /// An entry's id changes once, so every thread finds the same entry for an id, or none.
    pub(crate) map: Array<Entry>,
    /// `own_array`, or an earlier generation's if that was long enough.
    array: NonNull<[Slot]>,
    own_array: Array<Slot>,
    pub(crate) next: Lazy<Generation>,
    pub(crate) writes: Writes,
}

/// What changes as values are created, on a cache line that readers do not need.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Writes {
    /// Threads that are writing to or visiting the map, and [`RETIRED`].
    pins: AtomicUsize,
    /// About how many entries are claimed. Racing counts get lost, which only delays growth.
    pub(crate) claimed: AtomicUsize,
    /// How many slots, the array's and then the map's, the mover has dealt with.
    pub(crate) moved: AtomicUsize,
}

// SAFETY: `array` is as good as a shared reference to slots, which are `Sync`.
unsafe impl Send for Generation {}
// SAFETY: as above.
unsafe impl Sync for Generation {}

impl Generation {
    pub(crate) fn first_for(id: Id) -> Result<Self, Refusal> {
        Self::new(Shape::first_for(id), &[])
    }

    fn new(shape: Shape, inherited: &[Slot]) -> Result<Self, Refusal> {
        let own_array = Array::new(if shape.array > inherited.len() { shape.array } else { 0 })?;
        let array = NonNull::from(if own_array.is_empty() { inherited } else { &own_array });
        Ok(Self {
            map: Array::new(shape.map)?,
            array,
            own_array,
            next: Lazy::new(),
            writes: Writes::default(),
        })
    }

    #[inline(always)]
    pub(crate) fn array(&self) -> &[Slot] {
        // SAFETY: it belongs to a generation of the chain, and those are all freed together.
        unsafe { self.array.as_ref() }
    }

    /// This generation and all later ones.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &Generation> {
        std::iter::successors(Some(self), |generation| generation.next.get())
    }

    /// The id that has claimed `entry`.
    #[inline(always)]
    pub(crate) fn owner(entry: &Entry) -> Option<Id> {
        Some(entry.id.load(Acquire)).filter(|&id| id > SEALED)
    }

    /// Keeps `entry` from being claimed, unless it already is; then returns its owner.
    pub(crate) fn seal(entry: &Entry) -> Option<Id> {
        Self::owner(entry).or_else(|| {
            entry
                .id
                .compare_exchange(UNCLAIMED, SEALED, AcqRel, Acquire)
                .err()
                .filter(|&id| id > SEALED)
        })
    }

    /// The slot that `id` has claimed among `entries`, which are in its probing order.
    #[inline(always)]
    fn claimed_by<'a>(id: Id, entries: impl IntoIterator<Item = &'a Entry>) -> Option<&'a Slot> {
        if id > SEALED {
            for entry in entries {
                match entry.id.load(Acquire) {
                    owner if owner == id => return Some(&entry.slot),
                    UNCLAIMED | SEALED => break,
                    _ => {}
                }
            }
        }
        None
    }

    /// The slot that `id` has claimed in the map, unless the search wraps round.
    #[inline(always)]
    pub(crate) fn likely_mapped_slot(&self, id: Id) -> Option<&Slot> {
        Self::claimed_by(id, probe(&self.map, id)[0])
    }

    /// The slot of `id` in this generation.
    pub(crate) fn slot(&self, id: Id) -> Option<&Slot> {
        self.array_slot(id)
            .or_else(|| Self::claimed_by(id, probe(&self.map, id).into_iter().flatten()))
    }

    fn array_slot(&self, id: Id) -> Option<&Slot> {
        self.array().get(usize::try_from(id).ok()?)
    }

    /// The value of `id`, from here on along the chain.
    pub(crate) fn find(&self, id: Id) -> Option<Value> {
        self.chain()
            .filter_map(|generation| generation.slot(id))
            .map(Slot::state)
            .find(|&state| state != State::Closed)?
            .value()
    }

    /// The slot of `id` in this generation, claiming one if need be. `None` is final: the map is
    /// full, or the id's search ends in a sealed entry.
    #[inline]
    fn claim(&self, id: Id) -> Option<&Slot> {
        if let Some(slot) = self.array_slot(id) {
            return Some(slot);
        }
        for entry in probe(&self.map, id).into_iter().flatten() {
            let mut owner = entry.id.load(Acquire);
            if owner == UNCLAIMED {
                // With a successor in place, new ids belong there.
                let wanted = if self.next.get().is_some() { SEALED } else { id };
                owner = entry
                    .id
                    .compare_exchange(UNCLAIMED, wanted, AcqRel, Acquire)
                    .err()
                    .unwrap_or(wanted);
                if owner == id {
                    self.count_claim(id);
                }
            }
            if owner == id || owner == SEALED {
                return (owner == id).then_some(&entry.slot);
            }
        }
        None
    }

    fn count_claim(&self, id: Id) {
        let claimed = self.writes.claimed.load(Relaxed) + 1;
        self.writes.claimed.store(claimed, Relaxed);
        if Shape::is_crowded(claimed, self.map.len()) {
            // With no memory for a successor, this map still has room.
            let _ = self.successor(id);
        }
    }

    #[cold]
    fn successor(&self, wanted: Id) -> Result<&Generation, Refusal> {
        match self.next.get() {
            Some(next) => Ok(next),
            None => self.next.fill(Self::new(Shape::after(self, wanted), self.array())?),
        }
    }

    /// Applies `write` to the slots of `id` from here on, until one of them is not closed.
    #[inline]
    fn write(&self, id: Id, write: impl Fn(&Slot) -> State) -> Result<Value, Refusal> {
        let mut generation = self;
        loop {
            if let Some(State::Full(winner)) = generation.claim(id).map(&write) {
                return Ok(winner);
            }
            generation = generation.successor(id)?;
        }
    }

    /// For the mover: stores the value that `id` has in the current generation, which precedes this
    /// one. Nobody else writes that id's slot here, and nothing after the current generation is
    /// closed, so a plain store will do.
    #[inline]
    pub(crate) fn receive(&self, id: Id, value: Value) -> Result<(), Refusal> {
        let store = |slot: &Slot| {
            slot.set(State::Full(value));
            State::Full(value)
        };
        self.write(id, store).map(drop)
    }

    /// `None` if it is retired: look up the current generation again.
    pub(crate) fn pin(&self) -> Option<Pinned<'_>> {
        let pinned = Pinned(self);
        (self.writes.pins.fetch_add(1, Acquire) & RETIRED == 0).then_some(pinned)
    }

    /// Turns new pins away. Call it once the successor is current.
    pub(crate) fn retire(&self) {
        self.writes.pins.fetch_or(RETIRED, AcqRel);
    }

    /// Whether what the caller has just read from here on might have been discarded.
    pub(crate) fn was_retired(&self) -> bool {
        fence(Acquire);
        self.writes.pins.load(Acquire) & RETIRED != 0
    }

    /// Gives the map's memory back, if it is retired and unpinned. The caller sees to it that every
    /// earlier generation has been discarded, as their pins cover this one too.
    pub(crate) fn try_discard(&self) -> bool {
        let idle = self.writes.pins.load(Acquire) == RETIRED;
        if idle {
            #[cfg(not(loom))]
            // SAFETY: entries are atomics, and valid with either word zero.
            unsafe {
                self.map.discard();
            }
            #[cfg(loom)]
            for entry in self.map.iter() {
                entry.id.store(UNCLAIMED, Release);
                entry.slot.set(State::Empty);
            }
        }
        idle
    }
}

/// A generation whose map, and whose successors' maps, will not be discarded.
pub(crate) struct Pinned<'a>(&'a Generation);

impl Pinned<'_> {
    /// Stores `value` unless `id` has one, and returns the one that it now has.
    pub(crate) fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        self.write(id, |slot| slot.offer(State::Full(value)))
    }
}

impl Deref for Pinned<'_> {
    type Target = Generation;

    fn deref(&self) -> &Generation {
        self.0
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // Release pairs with the acquire in `try_discard`.
        self.writes.pins.fetch_sub(1, Release);
    }
}
