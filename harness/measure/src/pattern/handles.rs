use super::Pattern;
use tidstore::Id;

/// Where Linux starts mappings on x86-64, going down.
const TOP: Id = 0x7f00_0000_0000;
const ALIGN: Id = 64;
/// The largest object, in units of the alignment.
const LARGEST: Id = 4096;

pub(super) const PATTERN: Pattern = Pattern {
    name: "handles",
    about: "64-bit addresses, aligned to 64 bytes and unevenly spaced",
    arrivals: |count, rng| {
        let below = |&address: &Id| Some(address - ALIGN * rng.u64(1..=LARGEST));
        Ok(std::iter::successors(Some(TOP), below).take(count).collect())
    },
};
