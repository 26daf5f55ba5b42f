use super::Pattern;

pub(super) const PATTERN: Pattern = Pattern {
    name: "dense",
    about: "0, 1, 2 and so on, from a counter that never reuses an id",
    arrivals: |count, _| Ok((0..).take(count).collect()),
};
