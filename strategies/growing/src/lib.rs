#![doc = include_str!("../README.md")]

use tidstore::raw::sync::{Mutex, UNDER_LOOM, lock};
use tidstore::raw::{Array, Slot, State, Value, Window, visit_slots};
use tidstore::{Id, Refusal, Strategy};

/// A table on [`Growing`].
pub type Table<T> = tidstore::Table<T, Growing>;

/// One cache line.
const FIRST_CAPACITY: usize = if UNDER_LOOM { 2 } else { 8 };
/// 256 MiB of slots: eight times the largest kernel id. A larger id is more likely a handle.
const LAST_CAPACITY: usize = 1 << 25;

/// A vector of slots, indexed by id.
#[derive(Default)]
pub struct Growing {
    current: Window,
    /// Every buffer so far; the last is the current one.
    buffers: Mutex<Vec<Array<Slot>>>,
}

impl Growing {
    #[cold]
    fn grow(&self, buffers: &mut Vec<Array<Slot>>, id: Id) -> Result<&Slot, Refusal> {
        let larger = Array::<Slot>::new((id as usize + 1).next_power_of_two().max(FIRST_CAPACITY))?;
        visit_slots(self.current.slots(), 0, &mut |id, value| {
            larger[id as usize].set(State::Full(value))
        });
        buffers.try_reserve(1).map_err(|_| Refusal::OutOfMemory)?;
        // SAFETY: it is longer than the current buffer, which lacks `id`. `buffers` keeps it as long
        // as the window, and borrowing that shows that we hold the mutex.
        unsafe { self.current.show(&larger) };
        buffers.push(larger);
        Ok(&self.current.slots()[id as usize])
    }
}

// SAFETY: the mutex serialises every write and copy, so the current buffer has each id's one value.
// An outgrown buffer can hold a removed value, but only a call that overlaps the removal could still
// be reading that buffer.
unsafe impl Strategy for Growing {
    const NAME: &'static str = "growing";
    const ABOUT: &'static str = "a vector that doubles under a mutex, with no lock for readers";
    const MAX_ID: Id = LAST_CAPACITY as Id - 1;

    #[inline(always)]
    fn get(&self, id: Id) -> Option<Value> {
        self.current.slot(id)?.get()
    }

    #[inline]
    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        let mut buffers = lock(&self.buffers);
        let slot = self.current.slot(id).map_or_else(|| self.grow(&mut buffers, id), Ok)?;
        Ok(slot.get().unwrap_or_else(|| {
            slot.set(State::Full(value));
            value
        }))
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        let _no_growth = lock(&self.buffers);
        self.current.slot(id)?.take()
    }

    #[inline]
    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        visit_slots(self.current.slots(), 0, &mut each);
    }
}
