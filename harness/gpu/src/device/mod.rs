//! What the ring needs of a device.

mod model;

pub(crate) use model::Model;

use crate::Error;

/// One in-order queue. Packets count from 1; the caller asks only about those it has published.
pub(crate) trait Device {
    /// Hands the next `packets` to the device with one doorbell.
    fn publish(&mut self, packets: u64) -> Result<(), Error>;

    /// Whether `packet` has finished, without blocking.
    fn has_finished(&mut self, packet: u64) -> Result<bool, Error>;

    /// Blocks until `packet` has finished.
    fn wait(&mut self, packet: u64) -> Result<(), Error>;

    /// The device's clock at a finished, profiled packet, if the device has a clock.
    fn collect(&mut self, packet: u64) -> Result<Option<u64>, Error>;

    /// Finishes all that is published, and gives the device's own count of the packets it has run.
    fn drain(&mut self) -> Result<u64, Error>;

    /// Drains the queue and counts packets from 1 again.
    fn reset(&mut self) -> Result<(), Error>;
}
