//! Whether a cell's launches are long enough to show a fault of the signal ring.

use crate::Key;

/// A ring can grow by up to this many batches before it first takes a signal back. The tests of the
/// GPU crate check that for every policy.
const BATCHES_OF_GROWTH: u64 = 3;

impl Key {
    /// The fewest packets in a launch that are sure to wrap its signal ring. `None` if it uses none.
    pub fn packets_to_wrap_ring(&self) -> Option<u64> {
        let has_own_signals =
            self.policy.as_ref().is_some_and(|name| name.starts_with("per-launch"));
        let packets = u64::from(self.pool?) + BATCHES_OF_GROWTH * u64::from(self.batch?) + 1;
        (self.profiling != Some(false) && !has_own_signals).then_some(packets)
    }

    /// False if a launch may end before it comes round to a signal that it has already used. Such a
    /// launch can finish where a longer one would hang.
    pub fn wraps_ring(&self) -> bool {
        self.packets_to_wrap_ring() <= self.packets.map(u64::from)
    }
}
