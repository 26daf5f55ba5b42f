//! `papaya`, pinned for each call. It resizes in the blocking mode that its documentation offers for
//! throughput: in the default mode, reads stay many times slower after a run of insertions.
//!
//! It needs a hasher that mixes all of a key's bits. With FxHash, ids that differ only in their top
//! bits collide however far the map grows, and an insertion never returns.

use foldhash::fast::FixedState;
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(Papaya, "papaya", "a hash map with lock-free reads and deferred reclamation", {});

pub struct Table<T>(Map<T>);

struct Map<T>(papaya::HashMap<Id, T, FixedState>);

impl<T> Default for Map<T> {
    fn default() -> Self {
        Self(
            papaya::HashMap::builder()
                .hasher(FixedState::default())
                .resize_mode(papaya::ResizeMode::Blocking)
                .build(),
        )
    }
}

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.0.pin().get(&id).map(then)
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        Ok(then(self.0.0.pin().get_or_insert_with(id, init)))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.0.pin().iter().for_each(|(&id, value)| each(id, value));
    }

    unsafe fn remove(&self, id: Id) -> bool {
        self.0.0.pin().remove(&id).is_some()
    }
}
