//! How large the next generation's array and map are. A poor choice costs speed, never correctness.

use crate::generation::Generation;
use tidstore::Id;
use tidstore::raw::sync::Ordering::Relaxed;

/// One cache line. It must hold ids 0 and 1, which the map uses as marks.
const FIRST_ARRAY: usize = if cfg!(loom) { 2 } else { 8 };
/// Two cache lines.
const FIRST_MAP: usize = if cfg!(loom) { 3 } else { 8 };
/// A map of fewer ids triples, as it is too small to be given back once outgrown. A larger one grows
/// by 70%, which trades copying against unused entries.
const SMALL_MAP: usize = if cfg!(loom) { 2 } else { 128 };
/// An array is worth having when one slot in this many is used: it is then no larger than a map.
const SPARSEST_ARRAY: usize = 4;
/// How many slots are looked at to judge all, so that choosing a shape takes bounded time.
const SAMPLE: usize = 128;
/// A map that fills up with taken values' ids doubles until it has this many entries, even if few
/// are live. Each generation leaves a page or so behind, so they should be few.
const CHURNED_MAP: usize = 1 << 14;

pub(crate) struct Shape {
    pub(crate) array: usize,
    pub(crate) map: usize,
}

impl Shape {
    pub(crate) fn first_for(id: Id) -> Self {
        Self { array: FIRST_ARRAY, map: if id < FIRST_ARRAY as Id { 0 } else { FIRST_MAP } }
    }

    /// Beyond three quarters full, linear probing slows down quickly.
    pub(crate) fn is_crowded(claimed: usize, entries: usize) -> bool {
        4 * claimed > 3 * entries
    }

    /// The shape for what `old` holds, and `wanted`.
    pub(crate) fn after(old: &Generation, wanted: Id) -> Self {
        // Values by the width of their id in bits: an array of 2^n slots takes widths up to n.
        let mut by_width = [0; Id::BITS as usize + 1];
        let width = |id: Id| (Id::BITS - id.leading_zeros()) as usize;
        by_width[width(wanted)] = 1;

        // Ids lie in a map in no order, so its first entries are a fair sample.
        let claimed = old.writes.claimed.load(Relaxed);
        let sample = || {
            old.map.iter().take(SAMPLE).filter_map(|entry| Some((Generation::owner(entry)?, entry)))
        };
        let (sampled, mut taken) = (sample().count().max(1), 0);
        let mut in_sample = [0; Id::BITS as usize + 1];
        for (id, entry) in sample() {
            *if entry.slot.get().is_some() { &mut in_sample[width(id)] } else { &mut taken } += 1;
        }
        for (all, seen) in by_width.iter_mut().zip(in_sample).filter(|&(_, seen)| seen > 0) {
            *all += seen * claimed / sampled;
        }

        // The step is odd, so that ids with a power-of-two stride are neither all hit nor all missed.
        let step = (old.array().len() / SAMPLE) | 1;
        let mut below =
            old.array().iter().step_by(step).filter(|slot| slot.get().is_some()).count() * step;

        let (mut array, mut mapped) = (old.array().len(), 0);
        for (width, &count) in by_width.iter().enumerate().skip(array.ilog2() as usize + 1) {
            below += count;
            mapped += count;
            if count > 0
                && (below * SPARSEST_ARRAY).checked_shr(width as u32).is_some_and(|fits| fits > 0)
            {
                (array, mapped) = (1 << width, 0);
            }
        }

        let mut map = match mapped {
            0 => 0,
            1..SMALL_MAP => (4 * mapped).max(FIRST_MAP),
            _ => 9 * mapped / 4,
        };
        if 2 * taken > sampled {
            map = map.max((2 * old.map.len()).min(CHURNED_MAP));
        }
        Self { array, map }
    }
}
