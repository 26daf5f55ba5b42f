//! The entries of an open-addressed map, and the order in which they are probed.

use super::sync::AtomicU64;
use super::{Slot, Zeroed};
use crate::Id;

/// An id and its slot.
#[derive(Debug, Default)]
#[repr(align(16))]
pub struct Entry {
    /// Whose slot this is. How it is claimed is up to the map.
    pub id: AtomicU64,
    /// The slot.
    pub slot: Slot,
}

// SAFETY: both fields are atomics that default to zero.
unsafe impl Zeroed for Entry {
    fn zeroed() -> Self {
        Self::default()
    }
}

/// Where a map of `len` entries starts to look for `id`: below `len`, unless that is 0. The hash is
/// fixed, and takes two rounds so that no stride or alignment shows through.
#[inline(always)]
fn home(id: Id, len: usize) -> usize {
    /// 2^64 over the golden ratio.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let once = u128::from(id) * u128::from(ODD);
    // Each size hashes differently. Otherwise copying a map into a smaller one, in the order of a
    // visit, would pile all ids up at one end.
    let twice = (once as u64 ^ (once >> 64) as u64).wrapping_mul(ODD + 2 * len as u64);
    ((u128::from(twice) * len as u128) >> 64) as usize
}

/// The entries in the order in which `id` is sought, in two runs. The first nearly always ends the
/// search, and a loop over one slice compiles to far less than one that wraps round.
#[inline(always)]
pub fn probe(entries: &[Entry], id: Id) -> [&[Entry]; 2] {
    // SAFETY: `home` is never above the length.
    let (before, from) = unsafe { entries.split_at_unchecked(home(id, entries.len())) };
    [from, before]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_stride_piles_ids_up() {
        const IDS: u64 = 4096;
        for stride in (0..52).map(|bit| 1 << bit).chain([0x80_1000, 1_000_000, 4096 * 33]) {
            let mut taken = vec![false; 2 * IDS as usize];
            let mut probes = 0;
            for id in (0..IDS).map(|n| n * stride) {
                let mut at = home(id, taken.len());
                while std::mem::replace(&mut taken[at], true) {
                    (at, probes) = ((at + 1) % taken.len(), probes + 1);
                }
            }
            // A random hash takes 0.5 extra probes per id at this load.
            assert!(probes < IDS, "stride {stride}: {probes} extra probes");
        }
    }
}
