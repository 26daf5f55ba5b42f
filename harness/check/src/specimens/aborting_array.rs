//! The flaw: an id past the limit ends the process.

use tidstore::raw::{self, Slot, Value, visit_slots};
use tidstore::{Id, Refusal, Strategy};

pub(super) const SLOTS: usize = 4096;

/// A slot for each of the first 4096 threads ever created.
pub struct Array(raw::Array<Slot>);

impl Default for Array {
    fn default() -> Self {
        Self(raw::Array::new(SLOTS).expect("there is memory for a small array"))
    }
}

// SAFETY: an id has one slot for ever, and the slot picks one winner and orders its publication.
unsafe impl Strategy for Array {
    const NAME: &'static str = "aborting-array";
    const ABOUT: &'static str = "faulty: a fixed array that aborts at its limit";

    #[inline]
    fn get(&self, id: Id) -> Option<Value> {
        self.0.get(id as usize)?.get()
    }

    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        let Some(slot) = self.0.get(id as usize) else {
            eprintln!("thread {id} is past the limit of {SLOTS}");
            std::process::abort()
        };
        Ok(slot.publish(value))
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.0.get(id as usize)?.take()
    }

    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        visit_slots(&self.0, 0, &mut each);
    }
}
