//! One thread's queue and signal ring.

use crate::device::{Hardware, Model};
use crate::ring::Ring;
use crate::{Counters, Error, Gpu, Record, Settings};

/// One thread's queue and signal ring.
///
/// Each finished packet gives exactly one [`Record`], in order. With profiling on it comes when the
/// packet's signal is collected; with profiling off it comes at the synchronise, once the device's
/// own count shows that the packet ran. After an error, call [`Self::reset`] before anything else.
pub struct Submitter {
    ring: AnyRing,
    launches: u32,
}

/// Choosing the device once per launch keeps the choice out of the loop over packets.
#[expect(clippy::large_enum_variant, reason = "the model is timed, and a box would add a load")]
enum AnyRing {
    Model(Ring<Model>),
    Hardware(Box<Ring<Hardware>>),
}

macro_rules! with_ring {
    ($any:expr, $ring:ident => $body:expr) => {
        match $any {
            AnyRing::Model($ring) => $body,
            AnyRing::Hardware($ring) => $body,
        }
    };
}

impl Submitter {
    /// Makes the queue, ring and graphs on `gpu`. Records will carry `id`.
    ///
    /// # Panics
    /// If `gpu` is not the device that `settings` name, as its figures would be mislabelled.
    pub fn new(gpu: &Gpu, settings: Settings, id: u64) -> Result<Self, Error> {
        assert_eq!(gpu.kind, settings.device);
        let ring = match gpu.runtime {
            None => AnyRing::Model(Ring::new(
                settings,
                Model::new(settings.schedule, settings.seed),
                id,
            )),
            Some(runtime) => AnyRing::Hardware(Box::new(Ring::new(
                settings,
                Hardware::new(runtime, settings)?,
                id,
            ))),
        };
        Ok(Self { ring, launches: settings.launches })
    }

    /// Sends one launch of the settings' `packets`, without waiting for it to finish.
    pub fn launch(&mut self, mut on_record: impl FnMut(Record)) -> Result<(), Error> {
        with_ring!(&mut self.ring, ring => ring.launch(&mut on_record))
    }

    /// Finishes every packet and gives the records that are still owed.
    pub fn synchronise(&mut self, mut on_record: impl FnMut(Record)) -> Result<(), Error> {
        with_ring!(&mut self.ring, ring => ring.synchronise(&mut on_record))
    }

    /// Sends the settings' `launches`, then synchronises.
    pub fn run(&mut self, mut on_record: impl FnMut(Record)) -> Result<(), Error> {
        (0..self.launches).try_for_each(|_| self.launch(&mut on_record))?;
        self.synchronise(on_record)
    }

    /// Goes back to a fresh ring and zeroed counters. Memory, events and graphs are kept for reuse.
    pub fn reset(&mut self) -> Result<(), Error> {
        with_ring!(&mut self.ring, ring => ring.reset())
    }

    /// What has happened since [`Self::new`] or [`Self::reset`].
    pub fn counters(&self) -> Counters {
        with_ring!(&self.ring, ring => ring.counters())
    }
}
