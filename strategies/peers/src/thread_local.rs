//! `thread_local`, which has own slots and nothing by id.

use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(ThreadLocal, "thread_local", "buckets that double in size, indexed by its own recycled ids", { by_id: false, own_by_id: false, remove: false, reentrant: false });

pub struct Table<T: Send>(thread_local::ThreadLocal<T>);

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, _id: Id, _then: impl FnOnce(&T) -> R) -> Option<R> {
        None
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        _init: impl FnOnce() -> T,
        _then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        Err(Refusal::Declined(id))
    }

    #[inline(always)]
    fn with_own<R>(
        &self,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        Ok(then(self.0.get_or(init)))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.iter().for_each(|value| each(0, value));
    }

    unsafe fn remove(&self, _id: Id) -> bool {
        false
    }
}
