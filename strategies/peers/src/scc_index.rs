//! `scc`'s `HashIndex`, read without a lock. Its documentation warns that such a read may see an old
//! copy of an entry while the map grows, so each value is boxed and a store to it is never lost.

use rustc_hash::FxBuildHasher;
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(SccIndex, "scc-index", "a hash map with lock-free reads, holding boxed values", { reentrant: false });

pub struct Table<T>(scc::HashIndex<Id, Box<T>, FxBuildHasher>);

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.peek_with(&id, |_, value| then(value))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        if let Some(value) = self.0.peek(&id, &scc::Guard::new()) {
            return Ok(then(value));
        }
        Ok(then(self.0.entry_sync(id).or_insert_with(|| Box::new(init())).get()))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.iter(&scc::Guard::new()).for_each(|(&id, value)| each(id, value));
    }

    unsafe fn remove(&self, id: Id) -> bool {
        self.0.remove_sync(&id)
    }
}
