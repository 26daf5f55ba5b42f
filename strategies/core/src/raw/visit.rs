//! Walking over arrays and maps, with as few branches as can be had.

use super::slot::are_vacant;
use super::sync::Ordering::Relaxed;
use super::{Entry, Slot, Value};
use crate::Id;
use std::mem::MaybeUninit;

/// Slots or entries per turn of a loop. So many values still fit in registers.
const RUN: usize = 8;
/// A branch predictor learns which entries are full in a table of up to about this many.
const PREDICTABLE: usize = 1 << 15;
/// Entries that are sifted at a time, which takes a word of stack each.
const BATCH: usize = 128;

/// Gives `each` the values in `slots`, which are those of the ids from `first` on.
#[inline(always)]
pub fn visit_slots(slots: &[Slot], first: Id, each: &mut impl FnMut(Id, Value)) {
    let mut left = slots;
    let ids = |left: &[Slot]| first + (slots.len() - left.len()) as Id..;
    while !left.is_empty() {
        // With no branch between a run's values, the compiler can combine the work on them.
        while let Some((run, rest)) = left.split_first_chunk()
            && let Some(values) = all_values(run)
        {
            values.into_iter().zip(ids(left)).for_each(|(value, id)| each(id, value));
            left = rest;
        }
        while let Some((run, rest)) = left.split_first_chunk::<RUN>()
            && are_vacant(run)
        {
            left = rest;
        }
        let (run, rest) = left.split_at(RUN.min(left.len()));
        for (slot, id) in run.iter().zip(ids(left)) {
            if let Some(value) = slot.get() {
                each(id, value);
            }
        }
        left = rest;
    }
}

#[inline(always)]
fn all_values(run: &[Slot; RUN]) -> Option<[Value; RUN]> {
    // Spelt out, as a loop here is not always unrolled, and then keeps the values on the stack.
    let [a, b, c, d, e, f, g, h] = run;
    Some([a.get()?, b.get()?, c.get()?, d.get()?, e.get()?, f.get()?, g.get()?, h.get()?])
}

/// Gives `each` the ids and values in `entries`, which are one of `maps` maps of about their size. An
/// entry that has a value must keep its id meanwhile.
#[inline(always)]
pub fn visit_entries(entries: &[Entry], maps: usize, each: &mut impl FnMut(Id, Value)) {
    let (runs, rest) = if entries.len() <= PREDICTABLE / maps {
        entries.as_chunks::<RUN>()
    } else {
        (&[][..], entries)
    };
    for run in runs {
        visit_each(run, each);
    }
    for batch in rest.chunks(BATCH) {
        visit_each(sift(batch, &mut [MaybeUninit::uninit(); BATCH]).iter().copied(), each);
    }
}

#[inline(always)]
fn visit_each<'a>(entries: impl IntoIterator<Item = &'a Entry>, each: &mut impl FnMut(Id, Value)) {
    for entry in entries {
        if let Some(value) = entry.slot.get() {
            each(entry.id.load(Relaxed), value);
        }
    }
}

/// The entries that have a value, found without a branch: they lie at random.
fn sift<'a, 'b>(
    batch: &'a [Entry],
    room: &'b mut [MaybeUninit<&'a Entry>; BATCH],
) -> &'b [&'a Entry] {
    let mut full = 0;
    for entry in batch {
        room[full % BATCH].write(entry);
        full += usize::from(entry.slot.get().is_some());
    }
    // SAFETY: each place was written before the count passed it.
    unsafe { room[..full].assume_init_ref() }
}
