//! Visiting each value once, though it may lie in several generations and be moved meanwhile.
//!
//! An id is visited from the first generation that has a slot for it. Slots are only ever added, and
//! an id that has passed a generation by never gets one there.

use crate::generation::{Generation, Pinned};
use tidstore::Id;
use tidstore::raw::{Slot, State, Value};

#[inline]
pub(crate) fn chain(start: &Pinned<'_>, each: &mut impl FnMut(Id, Value)) {
    // Values that are present now have slots in these; later generations bring nothing that is owed.
    let later = start.chain().count() - 1;
    generation(start, 0, each);
    let mut array_done = start.array().len();
    for (next, earlier) in start.chain().skip(1).zip(1..=later) {
        let is_new =
            |id| start.chain().take(earlier).all(|before| before.mapped_slot(id).is_none());
        generation(next, array_done, &mut |id, value| {
            if is_new(id) {
                each(id, value);
            }
        });
        array_done = next.array().len();
    }
}

#[inline(always)]
fn generation(generation: &Generation, array_done: usize, each: &mut impl FnMut(Id, Value)) {
    let mut visit = |id, slot: &Slot| match slot.state() {
        State::Full(value) => each(id, value),
        State::Empty => {}
        // It was closed empty, but the id may have been created further on before we began.
        State::Closed => {
            if let Some(value) = further_on(generation, id) {
                each(id, value);
            }
        }
    };
    for (slot, id) in generation.array()[array_done..].iter().zip(array_done as Id..) {
        visit(id, slot);
    }
    for entry in generation.map.iter() {
        if let Some(id) = Generation::owner(entry) {
            visit(id, &entry.slot);
        }
    }
}

#[cold]
fn further_on(generation: &Generation, id: Id) -> Option<Value> {
    generation.next.get()?.find(id)
}
