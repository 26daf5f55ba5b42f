#![doc = include_str!("../README.md")]

use std::alloc::{Layout, handle_alloc_error};
use tidstore::raw::sync::UNDER_LOOM;
use tidstore::raw::{Array, Slot, Value, visit_slots};
use tidstore::{Id, MAX_THREADS, Refusal, Strategy};

/// A table on [`Fixed`].
pub type Table<T> = tidstore::Table<T, Fixed>;

const SLOTS: usize = if UNDER_LOOM { 32 } else { MAX_THREADS };

/// One slot for every id below the limit, allocated with the table.
pub struct Fixed(Array<Slot>);

impl Default for Fixed {
    fn default() -> Self {
        Self(
            Array::new(SLOTS)
                .unwrap_or_else(|_| handle_alloc_error(Layout::new::<[Slot; SLOTS]>())),
        )
    }
}

impl Fixed {
    #[inline(always)]
    fn slot(&self, id: Id) -> Option<&Slot> {
        // SAFETY: the array has `SLOTS` slots. Comparing with the constant saves loading its length.
        (id < SLOTS as Id).then(|| unsafe { self.0.get_unchecked(id as usize) })
    }
}

// SAFETY: an id has one slot for ever, and the slot picks one winner and orders its publication.
unsafe impl Strategy for Fixed {
    const NAME: &'static str = "fixed";
    const ABOUT: &'static str = "one flat array with a build-time limit";
    const MAX_ID: Id = SLOTS as Id - 1;

    #[inline(always)]
    fn get(&self, id: Id) -> Option<Value> {
        self.slot(id)?.get()
    }

    #[inline]
    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        Ok(self.0[id as usize].publish(value))
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.slot(id)?.take()
    }

    #[inline]
    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        visit_slots(&self.0, 0, &mut each);
    }
}
