//! What the ring needs of a device.

mod hardware;
mod model;

pub(crate) use hardware::Hardware;
pub(crate) use model::Model;

use crate::Error;

/// One in-order queue. Packets count from 1; the caller asks only about those it has published.
pub(crate) trait Device {
    /// Lets the calling thread use the queue.
    fn attach(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Hands the next `packets` to the device with one doorbell.
    fn publish(&mut self, packets: u64) -> Result<(), Error>;

    /// Whether `packet` has finished, without blocking.
    fn has_finished(&mut self, packet: u64) -> Result<bool, Error>;

    /// Blocks until `packet` has finished.
    fn wait(&mut self, packet: u64) -> Result<(), Error>;

    /// When a profiled packet finished, if the device has a clock. Asked once of each, in order.
    fn collect(&mut self, packet: u64) -> Result<Option<u64>, Error>;

    /// Takes the time that a policy which throws its signals away spends on `signals` of them.
    fn create_and_destroy_signals(&mut self, _signals: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Finishes all that is published, and checks that each packet ran once and in order.
    fn drain(&mut self) -> Result<(), Error>;

    /// Drains the queue and counts packets from 1 again.
    fn reset(&mut self) -> Result<(), Error>;
}
