//! Visiting each value once, though it may lie in several generations and be moved meanwhile.

use crate::chain::Chain;
use crate::generation::Generation;
use tidstore::Id;
use tidstore::raw::{Value, visit_entries, visit_slots};

#[inline(always)]
pub(crate) fn all(chain: &Chain, each: &mut impl FnMut(Id, Value)) {
    let is_last = |generation: &Generation| generation.next.get().is_none();
    let pinned;
    let last = match chain.current() {
        // Arrays are never discarded, so this needs no pin.
        Some(current) if current.map.is_empty() && is_last(current) => current,
        _ => {
            let Some(start) = chain.pin() else { return };
            if !is_last(&start) {
                std::hint::cold_path();
                let mut values = while_moving(&start);
                while let Some((id, value)) = next_of(&mut values) {
                    each(id, value);
                }
                return;
            }
            pinned = start;
            &pinned
        }
    };
    // Every value that is present now is here, and stays here even if it is copied on.
    visit_slots(last.array(), last.array_ids().start, each);
    visit_entries(&last.map, 1, &mut |key, value| each(last.id(key), value));
}

/// Keeps the code of the rare walk out of every caller. The walk is an iterator because passing it the
/// caller's closure would force that closure's state out of registers on the common path too.
#[inline(never)]
fn next_of(values: &mut dyn Iterator<Item = (Id, Value)>) -> Option<(Id, Value)> {
    values.next()
}

/// Each id is taken from the first generation that has a slot for it. Slots are only ever added, and
/// an id that has passed a generation by never gets one there.
fn while_moving(start: &Generation) -> impl Iterator<Item = (Id, Value)> {
    // Every value that is present now has a slot in one of these. A generation that is added later
    // holds only copies, and new values that the visit may leave out.
    let generations = start.chain().take(start.chain().count());
    generations.enumerate().flat_map(move |(earlier, generation)| {
        let ids = generation
            .array_ids()
            .chain(generation.map.iter().filter_map(|entry| generation.owner(entry)));
        let is_new =
            move |&id: &Id| start.chain().take(earlier).all(|before| before.slot(id).is_none());
        ids.filter(is_new).filter_map(|id| Some((id, generation.find(id)?)))
    })
}
