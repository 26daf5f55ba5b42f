//! The flaw: chunks never move, but the directory of them does, under readers that take no lock.

use super::slots::Unguarded;
use tidstore::raw::{Lazy, Slot, Value, visit_slots};
use tidstore::{Id, Refusal, Strategy};

const CHUNK: usize = 64;

/// Equal chunks of slots, found through a vector.
#[derive(Default)]
pub struct ChunkList(Unguarded<Lazy<[Slot; CHUNK]>>);

impl ChunkList {
    #[inline]
    fn slot(&self, id: Id) -> Option<&Slot> {
        Some(&self.0.entries().get(id as usize / CHUNK)?.get()?[id as usize % CHUNK])
    }
}

// SAFETY: none, on purpose.
unsafe impl Strategy for ChunkList {
    const NAME: &'static str = "moving-directory";
    const ABOUT: &'static str = "faulty: a chunk list whose directory is reallocated under readers";
    const MAX_ID: Id = (1 << 24) - 1;

    #[inline]
    fn get(&self, id: Id) -> Option<Value> {
        self.slot(id)?.get()
    }

    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        self.0.reach(id as usize / CHUNK, |chunk| {
            Ok(chunk.get_or_zeroed()?[id as usize % CHUNK].publish(value))
        })?
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.slot(id)?.take()
    }

    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        for (chunk, first) in self.0.entries().iter().zip((0..).step_by(CHUNK)) {
            chunk.get().into_iter().for_each(|chunk| visit_slots(chunk, first, &mut each));
        }
    }
}
