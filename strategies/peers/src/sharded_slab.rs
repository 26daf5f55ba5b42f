//! `sharded-slab`. It picks its own keys, so each id's key is kept in the fastest peer that can hold it.

use crate::boxcar;
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(ShardedSlab, "sharded-slab", "a slab with a shard per thread, behind a `boxcar` index of its keys", { remove: false, reentrant: false, fills_gaps: true });

pub struct Table<T>(Parts<T>);

struct Parts<T> {
    slab: sharded_slab::Slab<T, ManyThreads>,
    /// `None` where the slab was full.
    keys: boxcar::Table<Option<usize>>,
}

/// The default configuration panics at the 4097th live thread, and tidbench runs up to 10,000.
struct ManyThreads;

impl sharded_slab::Config for ManyThreads {
    const MAX_THREADS: usize = 1 << 14;
}

impl<T: Default> Default for Parts<T> {
    fn default() -> Self {
        Self { slab: sharded_slab::Slab::new_with_config(), keys: boxcar::Table::default() }
    }
}

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.slab.get(self.0.keys.with(id, |&key| key)??).map(|value| then(&value))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let key = self.0.keys.with_or_create(id, || self.0.slab.insert(init()), |&key| key)?;
        key.and_then(|key| self.0.slab.get(key))
            .map(|value| then(&value))
            .ok_or(Refusal::Declined(id))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.keys.for_each(|id, key| {
            if let Some(value) = key.and_then(|key| self.0.slab.get(key)) {
                each(id, &value);
            }
        });
    }

    unsafe fn remove(&self, _id: Id) -> bool {
        false
    }
}
