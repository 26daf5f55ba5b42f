//! One array and one map, both of a fixed size, and the walk along the chain of them.

use crate::shape::{Census, Shape};
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use tidstore::raw::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use tidstore::raw::sync::{AtomicUsize, UNDER_LOOM};
use tidstore::raw::{Array, Entry, Lazy, Slot, State, Value, probe};
use tidstore::{Id, Refusal};

/// An id minus the array's first id, wrapping round. A small key indexes the array, and any other is
/// stored in a map entry. Keys 0 and 1 always fall in the array, so entries use them as marks.
type Key = u64;

/// In place of an entry's key: not claimed yet.
const UNCLAIMED: Key = 0;
/// In place of an entry's key: never to be claimed. A search that meets it goes to the next generation.
const SEALED: Key = 1;

/// The bit of [`Writes::pins`] that says that a successor has become current.
const RETIRED: usize = 1 << (usize::BITS - 1);

/// Whether a write that runs out of room may add a generation. A read that helps the mover may not, as
/// no read allocates.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Growth {
    Allowed,
    Forbidden,
}

#[repr(C)]
pub(crate) struct Generation {
    /// Until the map is discarded an entry's key changes once, so every thread finds the same entry for
    /// an id, or none.
    pub(crate) map: Array<Entry>,
    first_id: Id,
    /// `own_array`, or an earlier generation's if that is for the same ids.
    array: NonNull<[Slot]>,
    own_array: Array<Slot>,
    pub(crate) next: Lazy<Generation>,
    pub(crate) writes: Writes,
}

/// What changes as values are created, on a cache line that readers do not need.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Writes {
    /// Threads that are visiting the map, and [`RETIRED`].
    pins: AtomicUsize,
    /// About how many entries are claimed. Racing counts get lost, which only delays growth.
    claimed: AtomicUsize,
    /// How many slots, the array's and then the map's, the mover has dealt with.
    pub(crate) moved: AtomicUsize,
    /// How many of the map's pages the mover has brought in.
    resident: AtomicUsize,
    /// How many of its entries the mover has discarded.
    discarded: AtomicUsize,
}

// SAFETY: `array` is as good as a shared reference to slots, which are `Sync`.
unsafe impl Send for Generation {}
// SAFETY: as above.
unsafe impl Sync for Generation {}

impl Generation {
    pub(crate) fn first_for(id: Id) -> Result<Self, Refusal> {
        Self::new(Shape::first_for(id), None)
    }

    fn new(shape: Shape, old: Option<&Self>) -> Result<Self, Refusal> {
        let inherited = old.filter(|old| old.array_ids() == shape.array).map(Self::array);
        let len = (shape.array.end - shape.array.start) as usize;
        let own_array = Array::new(if inherited.is_some() { 0 } else { len })?;
        Ok(Self {
            map: Array::new(shape.map)?,
            first_id: shape.array.start,
            array: inherited.unwrap_or(&own_array).into(),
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

    #[inline]
    pub(crate) fn array_ids(&self) -> Range<Id> {
        self.first_id..self.first_id + self.array().len() as Id
    }

    #[inline(always)]
    fn key(&self, id: Id) -> Key {
        id.wrapping_sub(self.first_id)
    }

    #[inline(always)]
    pub(crate) fn id(&self, key: Key) -> Id {
        key.wrapping_add(self.first_id)
    }

    /// This generation and all later ones.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &Generation> {
        std::iter::successors(Some(self), |generation| generation.next.get())
    }

    /// The id that has claimed `entry`.
    #[inline(always)]
    pub(crate) fn owner(&self, entry: &Entry) -> Option<Id> {
        self.unless_mark(entry.id.load(Acquire))
    }

    #[inline(always)]
    fn unless_mark(&self, key: Key) -> Option<Id> {
        (key > SEALED).then(|| self.id(key))
    }

    /// Keeps `entry` from being claimed, unless it already is; then returns its owner.
    pub(crate) fn seal(&self, entry: &Entry) -> Option<Id> {
        self.owner(entry).or_else(|| {
            self.unless_mark(entry.id.compare_exchange(UNCLAIMED, SEALED, AcqRel, Acquire).err()?)
        })
    }

    /// The slot that `key` has claimed among `entries`, which are in its probing order.
    #[inline(always)]
    fn claimed_by<'a>(key: Key, entries: impl IntoIterator<Item = &'a Entry>) -> Option<&'a Slot> {
        for entry in entries {
            match entry.id.load(Acquire) {
                owner if owner == key => return Some(&entry.slot),
                UNCLAIMED | SEALED => break,
                _ => {}
            }
        }
        None
    }

    /// The value of `id` in this generation, unless the search for it wraps round the map.
    #[inline(always)]
    pub(crate) fn likely_value(&self, id: Id) -> Option<Value> {
        let key = self.key(id);
        if let Some(slot) = self.array_slot(id) {
            // This path is common too. It is marked cold so that the hash lookup has no jump.
            std::hint::cold_path();
            return slot.get();
        }
        let (home, rest) = probe(&self.map, id)[0].split_first()?;
        // Most ids are in the first entry that is probed, and need not enter the loop.
        if home.id.load(Acquire) == key {
            return home.slot.get();
        }
        std::hint::cold_path();
        Self::claimed_by(key, rest)?.get()
    }

    /// The slot of `id` in this generation.
    pub(crate) fn slot(&self, id: Id) -> Option<&Slot> {
        self.array_slot(id)
            .or_else(|| Self::claimed_by(self.key(id), probe(&self.map, id).into_iter().flatten()))
    }

    #[inline(always)]
    fn array_slot(&self, id: Id) -> Option<&Slot> {
        self.array().get(usize::try_from(self.key(id)).ok()?)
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
    fn claim(&self, id: Id, growth: Growth) -> Option<&Slot> {
        if let Some(slot) = self.array_slot(id) {
            return Some(slot);
        }
        let key = self.key(id);
        for entry in probe(&self.map, id).into_iter().flatten() {
            let mut owner = entry.id.load(Acquire);
            if owner == UNCLAIMED {
                // With a successor in place, new ids belong there.
                let wanted = if self.next.get().is_some() { SEALED } else { key };
                if wanted == SEALED && self.writes.pins.load(Acquire) & RETIRED != 0 {
                    // It was sealed, and has been discarded. Writing would bring its page back.
                    return None;
                }
                owner = entry
                    .id
                    .compare_exchange(UNCLAIMED, wanted, AcqRel, Acquire)
                    .err()
                    .unwrap_or(wanted);
                if owner == key {
                    self.count_claim(id, growth);
                }
            }
            if owner == key || owner == SEALED {
                return (owner == key).then_some(&entry.slot);
            }
        }
        None
    }

    fn count_claim(&self, id: Id, growth: Growth) {
        let claimed = self.writes.claimed.load(Relaxed) + 1;
        self.writes.claimed.store(claimed, Relaxed);
        if Shape::is_crowded(claimed, self.map.len()) {
            // With no memory for a successor, this map still has room.
            let _ = self.successor(id, growth);
        }
    }

    fn census(&self, wanted: Id) -> Census {
        let claimed = self.writes.claimed.load(Relaxed);
        Census::of(
            self.array(),
            self.array_ids(),
            &self.map,
            |entry| self.owner(entry),
            claimed,
            wanted,
        )
    }

    #[cold]
    fn successor(&self, wanted: Id, growth: Growth) -> Result<&Generation, Refusal> {
        match self.next.get() {
            Some(next) => Ok(next),
            None if growth == Growth::Forbidden => Err(Refusal::OutOfMemory),
            None => self.next.fill(Self::new(Shape::after(&self.census(wanted)), Some(self))?),
        }
    }

    /// Applies `write` to the slots of `id` from here on, until one of them is not closed.
    #[inline]
    fn write(
        &self,
        id: Id,
        growth: Growth,
        write: impl Fn(&Slot) -> State,
    ) -> Result<Value, Refusal> {
        let mut generation = self;
        loop {
            if let Some(State::Full(winner)) = generation.claim(id, growth).map(&write) {
                return Ok(winner);
            }
            generation = generation.successor(id, growth)?;
        }
    }

    /// Stores `value` unless `id` has one, and returns the one that it now has.
    #[inline]
    pub(crate) fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        self.write(id, Growth::Allowed, |slot| slot.offer(State::Full(value)))
    }

    /// For the mover: brings in up to `most` more of the map's pages, and says whether all are in.
    /// Values move to random places, so a batch of them would otherwise fault on hundreds of pages,
    /// and on each twice: to read it, then to write it.
    pub(crate) fn bring_in(&self, most: usize) -> bool {
        const PAGE: usize = 4096 / size_of::<Entry>();
        let (pages, done) = (self.map.len() / PAGE, self.writes.resident.load(Relaxed));
        if done < pages {
            for page in self.map.chunks(PAGE).skip(done).take(most) {
                // A write that changes nothing.
                let _ = page[0].id.compare_exchange(UNCLAIMED, UNCLAIMED, Relaxed, Relaxed);
            }
            self.writes.resident.store(done + most, Relaxed);
        }
        done + most >= pages
    }

    /// For the mover: stores the value that `id` has in the current generation, which precedes this
    /// one. Nobody else writes that id's slot here, and nothing after the current generation is
    /// closed, so a plain store will do.
    #[inline]
    pub(crate) fn receive(&self, id: Id, value: Value, growth: Growth) -> Result<(), Refusal> {
        let store = |slot: &Slot| {
            slot.set(State::Full(value));
            State::Full(value)
        };
        self.write(id, growth, store).map(drop)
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

    /// Whether it is retired and unpinned, so that its map can go.
    pub(crate) fn is_idle(&self) -> bool {
        self.writes.pins.load(Acquire) == RETIRED
    }

    /// For the mover: gives back the memory of up to `most` more entries, and says whether that was
    /// all. This and every earlier generation must be idle, as their pins cover this one too.
    pub(crate) fn discard(&self, most: usize) -> bool {
        let done = self.writes.discarded.load(Relaxed);
        if UNDER_LOOM {
            for entry in self.map.iter().skip(done).take(most) {
                entry.id.store(UNCLAIMED, Release);
                entry.slot.set(State::Empty);
            }
        } else {
            // SAFETY: entries are atomics, and valid with either word zero. Late writers may then pair
            // any key with any value, but `Chain::settled` throws away what is found here.
            unsafe { self.map.discard_part(done..done + most) };
        }
        self.writes.discarded.store(done + most, Relaxed);
        done + most >= self.map.len()
    }
}

/// A generation whose map, and whose successors' maps, will not be discarded.
pub(crate) struct Pinned<'a>(&'a Generation);

impl Deref for Pinned<'_> {
    type Target = Generation;

    fn deref(&self) -> &Generation {
        self.0
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // Release pairs with the acquire in `is_idle`.
        self.writes.pins.fetch_sub(1, Release);
    }
}
