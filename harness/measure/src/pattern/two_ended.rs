use super::Pattern;
use tidstore::{Id, MAX_THREADS};

/// One thread in this many is a tool's own.
const INTERNAL: Id = 16;

pub(super) const PATTERN: Pattern = Pattern {
    name: "two-ended",
    about: "most count up from 0, and one in 16 down from the top",
    arrivals: |count, _| {
        let top = MAX_THREADS.max(count.next_power_of_two()) as Id;
        let id = |n: Id| {
            if n % INTERNAL == 1 {
                top - 1 - n / INTERNAL
            } else {
                n - (n + INTERNAL - 2) / INTERNAL
            }
        };
        Ok((0..).take(count).map(id).collect())
    },
};
