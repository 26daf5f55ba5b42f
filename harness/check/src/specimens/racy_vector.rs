//! The flaw: only growth takes the mutex, so others read and write a buffer that it copies and frees.

use super::slots::Unguarded;
use tidstore::raw::{Slot, Value, visit_slots};
use tidstore::{Id, Refusal, Strategy};

/// A vector of slots that doubles.
#[derive(Default)]
pub struct Vector(Unguarded<Slot>);

// SAFETY: none, on purpose.
unsafe impl Strategy for Vector {
    const NAME: &'static str = "racy-vector";
    const ABOUT: &'static str =
        "faulty: a vector that frees its old buffer under readers and writers";
    const MAX_ID: Id = (1 << 24) - 1;

    #[inline]
    fn get(&self, id: Id) -> Option<Value> {
        self.0.entries().get(id as usize)?.get()
    }

    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        match self.0.entries().get(id as usize) {
            Some(slot) => Ok(slot.publish(value)),
            None => self.0.reach(id as usize, |slot| slot.publish(value)),
        }
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.0.entries().get(id as usize)?.take()
    }

    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        visit_slots(self.0.entries(), 0, &mut each);
    }
}
