//! A device that is two counters and a schedule.

use super::Device;
use crate::{Error, Schedule};
use fastrand::Rng;

/// The random device moves at one look in this many, so it is sometimes ahead and sometimes behind.
const LOOKS_PER_BURST: u32 = 8;

pub(crate) struct Model {
    schedule: Schedule,
    seed: u64,
    random: Rng,
    published: u64,
    finished: u64,
}

impl Model {
    pub(crate) fn new(schedule: Schedule, seed: u64) -> Self {
        Self { schedule, seed, random: Rng::with_seed(seed), published: 0, finished: 0 }
    }
}

impl Device for Model {
    #[inline]
    fn publish(&mut self, packets: u64) -> Result<(), Error> {
        self.published += packets;
        if self.schedule == Schedule::Eager {
            self.finished = self.published;
        }
        Ok(())
    }

    #[inline]
    fn has_finished(&mut self, packet: u64) -> Result<bool, Error> {
        if self.schedule == Schedule::Random && self.random.u32(..LOOKS_PER_BURST) == 0 {
            self.finished = self.random.u64(self.finished..=self.published);
        }
        Ok(packet <= self.finished)
    }

    #[inline]
    fn wait(&mut self, packet: u64) -> Result<(), Error> {
        self.finished = self.finished.max(packet);
        Ok(())
    }

    #[inline]
    fn collect(&mut self, _: u64) -> Result<Option<u64>, Error> {
        Ok(None)
    }

    fn drain(&mut self) -> Result<(), Error> {
        self.finished = self.published;
        Ok(())
    }

    fn reset(&mut self) -> Result<(), Error> {
        *self = Self::new(self.schedule, self.seed);
        Ok(())
    }
}
