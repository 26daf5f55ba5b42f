//! The flaw: user threads count up and internal ones down, and nothing checks whether they meet.

use super::aborting_array::{Array, SLOTS};
use std::cell::OnceCell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tidstore::subject::{About, Payload, Store, Subject};
use tidstore::{Id, Refusal, Table};

/// The name by which [`CollidingIds`] knows a tool's own thread.
pub const INTERNAL_THREAD: &str = "internal";

const TOP: Id = SLOTS as Id - 1;

static UP: AtomicU64 = AtomicU64::new(0);
static DOWN: AtomicU64 = AtomicU64::new(TOP);

thread_local!(static ID: OnceCell<Id> = const { OnceCell::new() });

/// Asks the kernel, as the standard library forgets a thread's name before the thread has ended.
fn is_internal() -> bool {
    let mut name = [0; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    CStr::from_bytes_until_nul(&name).is_ok_and(|name| name.to_str() == Ok(INTERNAL_THREAD))
}

#[inline]
fn own_id() -> Id {
    let count = || match is_internal() {
        true => DOWN.fetch_sub(1, Relaxed),
        false => UP.fetch_add(1, Relaxed),
    };
    ID.with(|id| *id.get_or_init(count))
}

/// `colliding-ids`: a sound array, indexed by two counters that can give out the same id.
pub struct CollidingIds;

/// A table of [`CollidingIds`].
pub struct Slots<T>(Table<T, Array>);

impl Subject for CollidingIds {
    type Store<T: Payload> = Slots<T>;
    type OwnStore<T: Payload> = Slots<T>;

    fn about(&self) -> About {
        let design = "faulty: ids count up and down, and the two counters collide";
        About { own_by_id: false, ..About::new("colliding-ids", design) }
    }

    fn store<T: Payload>(&self, _ids: usize) -> Slots<T> {
        Slots(Table::new())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> Slots<T> {
        self.store(ids)
    }
}

impl<T: Payload> Store<T> for Slots<T> {
    #[inline]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.with(id, then)
    }

    #[inline]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        if id > TOP {
            return Err(Refusal::PastLimit { id, max: TOP });
        }
        self.0.with_or_create(id, init, then)
    }

    #[inline]
    fn with_own<R>(
        &self,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.with_or_create(own_id(), init, then)
    }

    fn for_each(&self, each: impl FnMut(Id, &T)) {
        Store::for_each(&self.0, each);
    }

    unsafe fn remove(&self, id: Id) -> bool {
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.remove(id) }
    }
}
