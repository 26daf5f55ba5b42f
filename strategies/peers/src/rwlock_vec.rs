//! What the standard library offers.

use std::sync::RwLock;
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(RwLockVec, "rwlock-vec", "the standard `RwLock<Vec<Option<T>>>`", { stable: false, reentrant: false, fills_gaps: true });

pub struct Table<T>(RwLock<Vec<Option<T>>>);

const UNPOISONED: &str = "a panic ends the measuring process";

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.read().expect(UNPOISONED).get(id as usize)?.as_ref().map(then)
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let at = id as usize;
        if let Some(Some(value)) = self.0.read().expect(UNPOISONED).get(at) {
            return Ok(then(value));
        }
        let value = init();
        let mut slots = self.0.write().expect(UNPOISONED);
        if slots.len() <= at {
            slots.resize_with(at + 1, || None);
        }
        Ok(then(slots[at].get_or_insert(value)))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        for (slot, id) in self.0.read().expect(UNPOISONED).iter().zip(0..) {
            if let Some(value) = slot {
                each(id, value);
            }
        }
    }

    unsafe fn remove(&self, id: Id) -> bool {
        self.0.write().expect(UNPOISONED).get_mut(id as usize).and_then(Option::take).is_some()
    }
}
