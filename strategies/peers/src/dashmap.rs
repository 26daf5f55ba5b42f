//! `dashmap`, with its `inline` feature.

use rustc_hash::FxBuildHasher;
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(DashMap, "dashmap", "hash maps in shards, each under a read-write lock", { stable: false, reentrant: false });

pub struct Table<T>(dashmap::DashMap<Id, T, FxBuildHasher>);

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.get(&id).map(|value| then(&value))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        if let Some(value) = self.0.get(&id) {
            return Ok(then(&value));
        }
        Ok(then(&self.0.entry(id).or_insert_with(init)))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.iter().for_each(|entry| each(*entry.key(), entry.value()));
    }

    unsafe fn remove(&self, id: Id) -> bool {
        self.0.remove(&id).is_some()
    }
}
