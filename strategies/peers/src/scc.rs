//! `scc`'s `HashMap`.

use rustc_hash::FxBuildHasher;
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(Scc, "scc", "a hash map with a lock per bucket that resizes in steps", { stable: false, reentrant: false });

pub struct Table<T>(scc::HashMap<Id, T, FxBuildHasher>);

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.read_sync(&id, |_, value| then(value))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let mut then = Some(then);
        let mut once = |value: &T| then.take().expect("it runs on one of the two paths")(value);
        let found = self.0.read_sync(&id, |_, value| once(value));
        Ok(found.unwrap_or_else(|| once(self.0.entry_sync(id).or_insert_with(init).get())))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.iter_sync(|&id, value| {
            each(id, value);
            true
        });
    }

    unsafe fn remove(&self, id: Id) -> bool {
        self.0.remove_sync(&id).is_some()
    }
}
