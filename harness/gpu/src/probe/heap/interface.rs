//! What the probe can do to a device heap, and how much of it the probe may take.

use crate::Error;

pub(super) const MIB: u64 = 1 << 20;
/// The most that a case takes from the device: twice the largest limit.
pub(super) const BUDGET: u64 = 128 * MIB;

/// All that the probe can do to a heap, real or modelled.
pub(crate) trait Heap {
    fn set_limit(&mut self, bytes: u64) -> Result<(), Error>;

    fn limit(&self) -> Result<u64, Error>;

    /// Asks device `malloc` for `blocks` blocks, and gives how many came before the first null.
    fn allocate(&mut self, bytes: u64, blocks: u64) -> Result<u64, Error>;
}
