//! Which ids the next generation's array takes, and how large its map is. A poor choice costs speed
//! or memory, never correctness.

use std::cmp::Reverse;
use std::ops::Range;
use tidstore::Id;
use tidstore::raw::sync::UNDER_LOOM;
use tidstore::raw::{Entry, Slot};

/// One cache line. No array may have fewer than two slots, as the map uses their keys as marks.
const FIRST_ARRAY: Id = if UNDER_LOOM { 2 } else { 8 };
/// A shorter array grows fourfold, as replacing it costs more than filling it.
const TINY_ARRAY: Id = if UNDER_LOOM { 0 } else { 512 };
/// An array is worth having when one slot in this many is used: it is then no larger than a map.
const SPARSEST_ARRAY: Id = 4;
/// An array of up to this many slots wastes a few pages at most, so it may be four times as sparse.
const SMALL_ARRAY: Id = if UNDER_LOOM { 0 } else { 8192 };
/// Two cache lines. Every map is a multiple of this, which suits a visit.
const FIRST_MAP: usize = if UNDER_LOOM { 3 } else { 8 };
/// Beyond this many twelfths full, linear probing slows down quickly.
const FULLEST_MAP: usize = if UNDER_LOOM { 6 } else { 9 };
/// A map of fewer ids triples, as it is too small to be given back once outgrown. A larger one grows
/// by 70%, which trades copying against unused entries.
const SMALL_MAP: usize = if UNDER_LOOM { 2 } else { 128 };
/// How many slots are looked at to judge all, so that choosing a shape takes bounded time.
const SAMPLE: usize = 128;
/// A map that fills up with taken values' ids doubles until it has this many entries, even if few
/// are live. Each generation leaves a page or so behind, so they should be few.
const CHURNED_MAP: usize = 1 << 14;

pub(crate) struct Shape {
    /// The old array's ids, or a longer range. If those start at 0, so do these.
    pub(crate) array: Range<Id>,
    pub(crate) map: usize,
}

impl Shape {
    pub(crate) fn first_for(id: Id) -> Self {
        let array = span(id - id % FIRST_ARRAY, FIRST_ARRAY);
        Self { map: if array.start == 0 { 0 } else { FIRST_MAP }, array }
    }

    pub(crate) fn is_crowded(claimed: usize, entries: usize) -> bool {
        12 * claimed > FULLEST_MAP * entries
    }

    /// The shape that suits the ids that `census` found.
    pub(crate) fn after(census: &Census) -> Self {
        let (in_array, array) = census.best_array();
        let mut map = match census.total() - in_array {
            mapped @ ..SMALL_MAP => 4 * mapped,
            mapped => 9 * mapped / 4,
        };
        if 2 * census.live < census.sampled {
            map = map.max((2 * census.entries).min(CHURNED_MAP));
        }
        Self { array, map: map.next_multiple_of(FIRST_MAP) }
    }
}

/// `len` ids from `start`, or the last that there is room for.
fn span(start: Id, len: Id) -> Range<Id> {
    let end = start.saturating_add(len);
    end - len..end
}

fn is_dense(values: usize, slots: Id) -> bool {
    values as Id * SPARSEST_ARRAY * if slots <= SMALL_ARRAY { 4 } else { 1 } >= slots
}

/// An estimate of where a generation's ids lie.
pub(crate) struct Census {
    /// The id whose creation found no room.
    wanted: Id,
    array: Range<Id>,
    /// The array has this many values, between these two ids.
    in_array: usize,
    lowest: Id,
    highest: Id,
    /// Of the map's `entries`, this many are `claimed`. Of the `sampled` ones, the `live` have a value.
    entries: usize,
    claimed: usize,
    sampled: usize,
    live: usize,
    /// The ids of the live entries, at the front.
    sample: [Id; SAMPLE],
}

impl Census {
    /// Samples an array with the ids `array_ids`, and a map whose entries `owner` decodes.
    pub(crate) fn of(
        array: &[Slot],
        array_ids: Range<Id>,
        map: &[Entry],
        owner: impl Fn(&Entry) -> Option<Id>,
        claimed: usize,
        wanted: Id,
    ) -> Self {
        // The step is odd, so that ids with a power-of-two stride are neither all hit nor all missed.
        let step = (array.len() / SAMPLE) | 1;

        let mut census = Self {
            wanted,
            array: array_ids.clone(),
            in_array: 0,
            lowest: Id::MAX,
            highest: 0,
            entries: map.len(),
            claimed,
            sampled: 0,
            live: 0,
            sample: [0; SAMPLE],
        };
        for (slot, id) in array.iter().zip(array_ids).step_by(step) {
            if slot.get().is_some() {
                census.in_array += step;
                (census.lowest, census.highest) = (census.lowest.min(id), id);
            }
        }
        // Ids lie in a map in no order, so its first entries are a fair sample.
        for entry in map.iter().take(SAMPLE) {
            if let Some(id) = owner(entry) {
                census.sample[census.live] = id;
                census.live += usize::from(entry.slot.get().is_some());
                census.sampled += 1;
            }
        }
        census
    }

    fn in_map(&self, of_sample: usize) -> usize {
        of_sample * self.claimed / self.sampled.max(1)
    }

    fn total(&self) -> usize {
        self.in_array + self.in_map(self.live) + 1
    }

    /// How many values `ids` would take. The old array's values count only if it takes them all.
    fn values_in(&self, ids: &Range<Id>) -> usize {
        let covers_array = ids.contains(&self.lowest) && ids.contains(&self.highest);
        usize::from(covers_array) * self.in_array
            + self.in_map(self.sample[..self.live].iter().filter(|id| ids.contains(id)).count())
            + usize::from(ids.contains(&self.wanted))
    }

    /// The dense array that takes the most values, and their number. Each array is longer than the one
    /// that it replaces, which bounds the memory that those leave behind.
    fn best_array(&self) -> (usize, Range<Id>) {
        let old = &self.array;
        let longer = |&len: &Id| Some(if len < TINY_ARRAY { 4 * len } else { 2 * len });
        std::iter::successors(longer(&(old.end - old.start)), longer)
            .take_while(|&len| is_dense(self.total(), len))
            .flat_map(|len| {
                let below = old.end.saturating_sub(len);
                let starts = [0, old.start, below, self.wanted.saturating_sub(len / 2)];
                starts
                    .into_iter()
                    .take(if old.start == 0 { 1 } else { usize::MAX })
                    .map(move |start| span(start, len))
            })
            .map(|ids| (self.values_in(&ids), ids))
            .filter(|(values, ids)| is_dense(*values, ids.end - ids.start))
            .chain([(self.in_array, old.clone())])
            // An array from 0 is the quickest to reach.
            .min_by_key(|(values, ids)| (Reverse(*values), ids.start != 0, ids.end - ids.start))
            .expect("the old array is among them")
    }
}
