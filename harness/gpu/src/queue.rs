//! The packets of one device queue: which are written, which published, and their records.

use crate::device::Device;
use crate::{Deadlock, Error};
use serde::{Deserialize, Serialize};

/// Packets between two signs of life to the parent: a few milliseconds on a GPU.
const PACKETS_PER_PROGRESS: u64 = 1 << 12;

/// The proof that one packet finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// The id of the submitter that launched it.
    pub submitter: u64,
    /// Its number in the submitter's queue, from 1.
    pub packet: u64,
    /// GPU time from the submitter's last reset to the packet's event.
    /// `None` on the model, and with profiling off.
    pub finished_ns: Option<u64>,
}

/// What a submitter has done since it was made or reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    /// Signals in the ring or, with no ring, the most that were held at once.
    pub ring_size: u64,
    /// Signals created, whether or not they are still held.
    pub signals_created: u64,
    /// Times that the ring blocked on an unfinished packet. A synchronise does not count.
    pub waits: u64,
    /// Batches published.
    pub doorbells: u64,
}

pub(crate) struct Queue<D> {
    pub(crate) device: D,
    submitter: u64,
    written: u64,
    published: u64,
    recorded: u64,
    pub(crate) waits: u64,
    pub(crate) doorbells: u64,
}

impl<D: Device> Queue<D> {
    pub(crate) fn new(device: D, submitter: u64) -> Self {
        Self { device, submitter, written: 0, published: 0, recorded: 0, waits: 0, doorbells: 0 }
    }

    pub(crate) fn reset(&mut self) -> Result<(), Error> {
        (self.written, self.published, self.recorded) = (0, 0, 0);
        (self.waits, self.doorbells) = (0, 0);
        self.device.reset()
    }

    /// Writes a packet and gives its number.
    pub(crate) fn write(&mut self) -> u64 {
        self.written += 1;
        show_life(self.written);
        self.written
    }

    pub(crate) fn publish(&mut self) -> Result<(), Error> {
        self.device.publish(self.written - self.published)?;
        self.published = self.written;
        self.doorbells += 1;
        Ok(())
    }

    /// Whether `packet` is unfinished. Packet 0 stands for none.
    pub(crate) fn is_busy(&mut self, packet: u64) -> Result<bool, Error> {
        Ok(packet > self.published || (packet > 0 && !self.device.has_finished(packet)?))
    }

    /// Whether at least `packets` written packets are unfinished.
    pub(crate) fn is_behind_by(&mut self, packets: u64) -> Result<bool, Error> {
        self.is_busy((self.written + 1).saturating_sub(packets))
    }

    /// Waits for `packet` on behalf of the next one to be written.
    pub(crate) fn wait(&mut self, packet: u64) -> Result<(), Error> {
        if packet > self.published {
            return Err(Deadlock { waiter: self.written + 1, awaited: packet }.into());
        }
        if self.is_busy(packet)? {
            self.waits += 1;
            self.device.wait(packet)?;
        }
        Ok(())
    }

    /// The record of a finished packet that had a signal.
    pub(crate) fn collect(&mut self, packet: u64) -> Result<Record, Error> {
        let finished_ns = self.device.collect(packet)?;
        show_life(packet);
        Ok(Record { submitter: self.submitter, packet, finished_ns })
    }

    /// Records for the packets that had no signal. Call it after [`Device::drain`] has checked them.
    pub(crate) fn unprofiled_records(&mut self) -> impl Iterator<Item = Record> {
        let first = std::mem::replace(&mut self.recorded, self.published) + 1;
        let packets = (first..self.published + 1).inspect(|&packet| show_life(packet));
        packets.map(|packet| Record { submitter: self.submitter, packet, finished_ns: None })
    }
}

#[inline]
fn show_life(packet: u64) {
    if packet.is_multiple_of(PACKETS_PER_PROGRESS) {
        tidbench_child::progress();
    }
}
