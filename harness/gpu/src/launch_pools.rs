//! A pool of signals for each launch, in place of the ring. No launch waits for a signal, so none
//! can deadlock. The price is a signal for every packet of every unfinished launch.

use crate::device::Device;
use crate::queue::Queue;
use crate::{Error, Policy, Record, Settings};

/// Launches are all of one size and finish in order, so counts describe their pools.
pub(crate) struct LaunchPools {
    /// The signals in one pool.
    size: u64,
    recycles: bool,
    /// Launches that have taken a pool.
    started: u64,
    /// Launches whose records are collected, and whose pools are given back.
    retired: u64,
    /// Pools that are kept for later launches.
    spare: u64,
    pub(crate) signals_created: u64,
    pub(crate) most_signals_held: u64,
}

impl LaunchPools {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            size: settings.packets.into(),
            recycles: settings.policy == Policy::PerLaunchRecycled,
            started: 0,
            retired: 0,
            spare: 0,
            signals_created: 0,
            most_signals_held: 0,
        }
    }

    /// Gives the next launch a pool.
    pub(crate) fn start_launch<D: Device>(
        &mut self,
        queue: &mut Queue<D>,
        on_record: &mut impl FnMut(Record),
    ) -> Result<(), Error> {
        self.retire_finished(queue, on_record)?;
        self.started += 1;
        if self.spare > 0 {
            self.spare -= 1;
            return Ok(());
        }
        self.signals_created += self.size;
        self.most_signals_held =
            self.most_signals_held.max((self.started - self.retired) * self.size);
        if self.recycles { Ok(()) } else { queue.device.create_and_destroy_signals(self.size) }
    }

    /// Collects the records of the launches that have finished, and takes back their pools.
    pub(crate) fn retire_finished<D: Device>(
        &mut self,
        queue: &mut Queue<D>,
        on_record: &mut impl FnMut(Record),
    ) -> Result<(), Error> {
        while self.retired < self.started {
            let (first, last) = (self.retired * self.size + 1, (self.retired + 1) * self.size);
            if queue.is_busy(last)? {
                break;
            }
            for packet in first..=last {
                on_record(queue.collect(packet)?);
            }
            self.retired += 1;
            self.spare += u64::from(self.recycles);
        }
        Ok(())
    }
}
