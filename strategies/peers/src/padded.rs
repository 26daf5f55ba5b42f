//! A peer's table with each value on cache lines of its own.

use crossbeam_utils::CachePadded;
use tidstore::subject::Store;
use tidstore::{Id, Refusal};

pub struct Padded<S>(pub(crate) S);

impl<T, S: Store<CachePadded<T>>> Store<T> for Padded<S> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.with(id, |value| then(value))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.0.with_or_create(id, || init().into(), |value| then(value))
    }

    #[inline(always)]
    fn with_own<R>(
        &self,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.0.with_own(|| init().into(), |value| then(value))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.for_each(|id, value| each(id, value));
    }

    unsafe fn remove(&self, id: Id) -> bool {
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.remove(id) }
    }
}
