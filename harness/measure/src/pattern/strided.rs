use super::Pattern;

/// Enough to put every id in a chunk, and every bucket of a weak hash, of its own.
const STRIDE: usize = 1024;

pub(super) const PATTERN: Pattern = Pattern {
    name: "strided",
    about: "multiples of 1024",
    arrivals: |count, _| Ok((0..).step_by(STRIDE).take(count).collect()),
};
