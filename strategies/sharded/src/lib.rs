#![doc = include_str!("../README.md")]

mod map;

use map::Map;
use std::ptr;
use tidstore::raw::sync::Ordering::{Acquire, Release};
use tidstore::raw::sync::{AtomicPtr, Mutex, MutexGuard, UNDER_LOOM, lock};
use tidstore::raw::{Lazy, Value};
use tidstore::{Id, Refusal, Strategy};

/// A table on [`Sharded`].
pub type Table<T> = tidstore::Table<T, Sharded>;

const SHARDS: usize = if UNDER_LOOM { 1 } else { 16 };

/// Open-addressed maps, one of which the id picks.
#[derive(Default)]
pub struct Sharded {
    /// Each shard's newest map, or null. They lie apart from the locks, which writers keep changing.
    maps: [AtomicPtr<Map>; SHARDS],
    writers: [Mutex<Shard>; SHARDS],
}

#[derive(Default)]
struct Shard {
    values: usize,
    /// The oldest map, which owns the later ones. Readers may be in any, so all are kept.
    first: Lazy<Map>,
}

#[inline(always)]
fn shard_of(id: Id) -> usize {
    /// Any odd number with well-spread bits, other than the one that places ids within a shard.
    const ODD: u64 = 0xd6e8_feb8_6659_fd93;
    (id.wrapping_mul(ODD) >> 60) as usize % SHARDS
}

impl Sharded {
    #[inline(always)]
    fn map(&self, shard: usize) -> Option<&Map> {
        // SAFETY: it is null, or a map that its shard keeps until we are dropped. Acquire pairs with
        // the release in `grow`.
        unsafe { self.maps[shard].load(Acquire).as_ref() }
    }

    /// Going to sleep on the lock takes longer than a small map's growth, so it spins for that long first.
    #[inline]
    fn lock(&self, shard: usize) -> MutexGuard<'_, Shard> {
        const SPINS: usize = if UNDER_LOOM { 0 } else { 200 };
        let writer = &self.writers[shard];
        let spun =
            (0..SPINS).find_map(|_| writer.try_lock().inspect_err(|_| std::hint::spin_loop()).ok());
        spun.unwrap_or_else(|| lock(writer))
    }

    #[cold]
    fn grow<'a>(&'a self, shard: usize, locked: &'a Shard) -> Result<&'a Map, Refusal> {
        let old = self.map(shard);
        let new = old.map_or(&locked.first, |old| &old.next).fill(Map::larger_than(old)?)?;
        self.maps[shard].store(ptr::from_ref(new).cast_mut(), Release);
        Ok(new)
    }
}

// SAFETY: a shard's lock serialises its writes and copies, so its newest map has each id's one value.
// An older map can hold a removed value, but only a call that overlaps the removal could still be
// reading that map.
unsafe impl Strategy for Sharded {
    const NAME: &'static str = "sharded";
    const ABOUT: &'static str = "a sharded map for any 64-bit id, with lock-free reads";

    #[inline(always)]
    fn get(&self, id: Id) -> Option<Value> {
        self.map(shard_of(id))?.slot(id)?.get()
    }

    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        let shard = shard_of(id);
        let mut locked = self.lock(shard);
        if let Some(earlier) = self.get(id) {
            return Ok(earlier);
        }
        let roomy = self.map(shard).filter(|map| map.has_room_for(locked.values + 1));
        roomy.map_or_else(|| self.grow(shard, &locked), Ok)?.insert(id, value);
        locked.values += 1;
        Ok(value)
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        let shard = shard_of(id);
        let mut locked = self.lock(shard);
        self.map(shard)?.remove(id).inspect(|_| locked.values -= 1)
    }

    #[inline]
    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        (0..SHARDS).filter_map(|shard| self.map(shard)).for_each(|map| map.visit(&mut each));
    }
}
