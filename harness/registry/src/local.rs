//! `tidstore-local` in closure form. It is here because that crate builds on an older Rust than `tidstore`.

use tidstore::subject::{About, Payload, Store, Subject};
use tidstore::{Id, Refusal};
use tidstore_local::ThreadLocal;

pub(crate) struct Local;

pub(crate) struct Table<T: Send>(ThreadLocal<T>);

impl Subject for Local {
    type Store<T: Payload> = Table<T>;
    type OwnStore<T: Payload> = Table<T>;

    fn about(&self) -> About {
        let design = "own slots alone, which lie side by side in an area for each thread";
        let bytes_per_thread = tidstore::subject::THREAD_BYTES;
        About {
            by_id: false,
            own_by_id: false,
            remove: false,
            bytes_per_thread,
            ..About::new("local", design)
        }
    }

    fn store<T: Payload>(&self, _ids: usize) -> Table<T> {
        Table(ThreadLocal::new())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> Table<T> {
        self.store(ids)
    }
}

impl<T: Payload> Store<T> for Table<T> {
    fn with<R>(&self, _id: Id, _then: impl FnOnce(&T) -> R) -> Option<R> {
        None
    }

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
