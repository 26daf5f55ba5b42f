//! The two counters that ids come from: one counts up from 0, and one down from a limit.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a table is indexed by.
pub type Id = u64;

/// The size of `tidstore-fixed`.
///
/// Set `TIDSTORE_MAX_THREADS` at build time to a power of two up to 2^24. The default is 4096.
pub const MAX_THREADS: usize = match option_env!("TIDSTORE_MAX_THREADS") {
    None => 4096,
    Some(setting) => match parse_limit(setting) {
        Some(limit) => limit,
        None => panic!("TIDSTORE_MAX_THREADS must be a power of two from 1 to 16777216"),
    },
};

const LARGEST_LIMIT: usize = 1 << 24;

const fn parse_limit(setting: &str) -> Option<usize> {
    match usize::from_str_radix(setting, 10) {
        Ok(limit) if limit.is_power_of_two() && limit <= LARGEST_LIMIT => Some(limit),
        _ => None,
    }
}

/// Every id below the top is taken, so there is none for an internal thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no id below {MAX_THREADS} is left for an internal thread; raise TIDSTORE_MAX_THREADS")]
pub struct IdsExhausted;

pub(crate) static COUNTERS: Counters = Counters::new(MAX_THREADS as u64);

/// Both counters, each step of which is one atomic operation, so that they cannot cross unseen.
pub(crate) struct Counters {
    top: u64,
    /// Ids given out below `top`: upward ones in the low half, downward ones in the high half.
    below: AtomicU64,
    /// Ids given out from `top` on.
    beyond: AtomicU64,
}

impl Counters {
    const ONE_DOWN: u64 = 1 << 32;

    const fn new(top: u64) -> Self {
        Self { top, below: AtomicU64::new(0), beyond: AtomicU64::new(0) }
    }

    /// Takes one of the ids below the top, and returns both counts from before.
    fn take_below(&self, step: u64) -> Option<(u64, u64)> {
        let split = |both: u64| (both % Self::ONE_DOWN, both / Self::ONE_DOWN);
        let advance = |both| {
            let (up, down) = split(both);
            (up + down < self.top).then_some(both + step)
        };
        self.below.fetch_update(Relaxed, Relaxed, advance).ok().map(split)
    }

    pub(crate) fn up(&self) -> Id {
        self.take_below(1)
            .map_or_else(|| self.top + self.beyond.fetch_add(1, Relaxed), |(up, _)| up)
    }

    pub(crate) fn down(&self) -> Result<Id, IdsExhausted> {
        self.take_below(Self::ONE_DOWN).map(|(_, down)| self.top - 1 - down).ok_or(IdsExhausted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_upward_counter_skips_internal_ids_and_carries_on() {
        let ids = Counters::new(4);
        assert_eq!([ids.down(), ids.down()], [Ok(3), Ok(2)]);
        assert_eq!([ids.up(), ids.up()], [0, 1]);
        assert_eq!(ids.down(), Err(IdsExhausted));
        assert_eq!([ids.up(), ids.up()], [4, 5]);
    }

    #[test]
    fn the_limit_is_a_power_of_two() {
        assert_eq!(parse_limit("64"), Some(64));
        for bad in ["0", "100", "33554432", "many", ""] {
            assert_eq!(parse_limit(bad), None, "{bad}");
        }
    }
}
