//! The signal ring and its policies, over any device.

use crate::device::Device;
use crate::launch_pools::LaunchPools;
use crate::queue::Queue;
use crate::{Counters, Error, Policy, Record, Settings};
use std::collections::VecDeque;
use std::mem;

/// With this many packets unfinished, a launch stops ramping up and sends whole batches.
const BACKLOG: u64 = 16;

/// How far past the cursor the grow test looks, unless the policy says otherwise.
const LOOKAHEAD: usize = 2;

/// An index into [`Ring::signals`].
type SignalId = u32;

/// A launch: an index into [`Ring::owners`].
type Owner = u32;

#[derive(Clone, Copy)]
struct Signal {
    packet: u64,
    owner: Option<Owner>,
    collected: bool,
}

const NEW_SIGNAL: Signal = Signal { packet: 0, owner: None, collected: true };

pub(crate) struct Ring<D> {
    settings: Settings,
    queue: Queue<D>,
    signals: Vec<Signal>,
    /// The slots, turned so that the one after the cursor is first and the cursor's is last.
    /// Inserting at the cursor then takes constant time, however large the ring has grown.
    slots: VecDeque<SignalId>,
    /// Each launch's list of signals.
    owners: Vec<Vec<SignalId>>,
    /// Used only by the policies that have no ring.
    pools: LaunchPools,
}

impl<D: Device> Ring<D> {
    pub(crate) fn new(settings: Settings, device: D, submitter: u64) -> Self {
        let queue = Queue::new(device, submitter);
        let (slots, pools) = (VecDeque::new(), LaunchPools::new(settings));
        let mut ring = Self { settings, queue, signals: vec![], slots, owners: vec![], pools };
        ring.fill();
        ring
    }

    fn fill(&mut self) {
        let size = match self.settings.policy {
            Policy::MaxPool | Policy::MaxPoolLookahead => {
                self.settings.pool.max(self.settings.batch)
            }
            Policy::PerLaunch | Policy::PerLaunchRecycled => 0,
            _ => self.settings.pool,
        };
        self.signals.resize(size as usize, NEW_SIGNAL);
        self.slots.extend(0..size);
    }

    pub(crate) fn reset(&mut self) -> Result<(), Error> {
        self.signals.clear();
        self.slots.clear();
        self.owners.clear();
        self.pools = LaunchPools::new(self.settings);
        self.fill();
        self.queue.reset()
    }

    pub(crate) fn counters(&self) -> Counters {
        let Queue { waits, doorbells, .. } = self.queue;
        // A ring never destroys a signal.
        let in_ring = self.slots.len() as u64;
        Counters {
            ring_size: in_ring + self.pools.most_signals_held,
            signals_created: in_ring + self.pools.signals_created,
            waits,
            doorbells,
        }
    }

    pub(crate) fn launch(&mut self, on_record: &mut impl FnMut(Record)) -> Result<(), Error> {
        self.queue.device.attach()?;
        let owner = self.owners.len() as Owner;
        self.owners.push(Vec::new());
        let uses_ring = self.settings.profiling && self.settings.policy.has_ring();
        if self.settings.profiling && !uses_ring {
            self.pools.start_launch(&mut self.queue, on_record)?;
        }
        let (mut remaining, mut batch) = (self.settings.packets, 1);
        while remaining > 0 {
            if batch != self.settings.batch && self.queue.is_behind_by(BACKLOG)? {
                batch = self.settings.batch;
            }
            batch = batch.min(remaining);
            for _ in 0..batch {
                if uses_ring {
                    self.write_with_signal(owner, on_record)?;
                } else {
                    self.queue.write();
                }
            }
            self.queue.publish()?;
            remaining -= batch;
            if batch < self.settings.batch {
                batch *= 2;
            }
        }
        Ok(())
    }

    pub(crate) fn synchronise(&mut self, on_record: &mut impl FnMut(Record)) -> Result<(), Error> {
        self.queue.device.attach()?;
        self.queue.device.drain()?;
        if !self.settings.profiling {
            self.queue.unprofiled_records().for_each(on_record);
            return Ok(());
        }
        self.pools.retire_finished(&mut self.queue, on_record)?;
        self.owners.iter_mut().for_each(Vec::clear);
        (0..self.slots.len()).try_for_each(|slot| self.collect(self.slots[slot], on_record))
    }

    fn write_with_signal(
        &mut self,
        owner: Owner,
        on_record: &mut impl FnMut(Record),
    ) -> Result<(), Error> {
        let id = if self.must_grow(owner)? {
            self.signals.push(NEW_SIGNAL);
            self.signals.len() as SignalId - 1
        } else {
            let id = self.past_cursor(1);
            self.reclaim(id, self.past_cursor(2), on_record)?;
            self.slots.pop_front();
            id
        };
        self.slots.push_back(id);
        self.signals[id as usize] =
            Signal { packet: self.queue.write(), owner: Some(owner), collected: false };
        // That policy never reads the list, which would otherwise grow with every packet.
        if self.settings.policy != Policy::SingleSignal {
            self.owners[owner as usize].push(id);
        }
        Ok(())
    }

    fn past_cursor(&self, distance: usize) -> SignalId {
        let slot = distance - 1;
        // Division is the dearest step of a modelled packet, and only tiny rings need it.
        *self.slots.get(slot).unwrap_or_else(|| &self.slots[slot % self.slots.len()])
    }

    fn must_grow(&mut self, owner: Owner) -> Result<bool, Error> {
        let distance = match self.settings.policy {
            Policy::MaxPoolLookahead => self.settings.batch as usize,
            _ => LOOKAHEAD,
        };
        let inspected = self.signals[self.past_cursor(distance) as usize];
        let kept = match self.settings.policy {
            Policy::Uncollected => !inspected.collected,
            Policy::SameOwner => inspected.owner == Some(owner),
            _ => false,
        };
        Ok(kept || self.queue.is_busy(inspected.packet)?)
    }

    fn reclaim(
        &mut self,
        signal: SignalId,
        next: SignalId,
        on_record: &mut impl FnMut(Record),
    ) -> Result<(), Error> {
        if self.settings.policy == Policy::SingleSignal {
            self.wait(signal)?;
            self.collect(signal, on_record)?;
            self.wait(next)
        } else {
            self.reclaim_with_owner(signal, on_record)?;
            self.reclaim_with_owner(next, on_record)
        }
    }

    /// The deadlock starts here: the owner may be the current launch, whose list ends with packets
    /// that it has not published.
    fn reclaim_with_owner(
        &mut self,
        signal: SignalId,
        on_record: &mut impl FnMut(Record),
    ) -> Result<(), Error> {
        let Some(owner) = self.signals[signal as usize].owner.take() else {
            return self.wait(signal);
        };
        let mut list = mem::take(&mut self.owners[owner as usize]);
        for listed in list.drain(..) {
            self.wait(listed)?;
            self.collect(listed, on_record)?;
        }
        // Only the current launch will fill its list again.
        if owner as usize + 1 == self.owners.len() {
            self.owners[owner as usize] = list;
        }
        Ok(())
    }

    fn wait(&mut self, signal: SignalId) -> Result<(), Error> {
        self.queue.wait(self.signals[signal as usize].packet)
    }

    fn collect(&mut self, id: SignalId, on_record: &mut impl FnMut(Record)) -> Result<(), Error> {
        let signal = &mut self.signals[id as usize];
        if !mem::replace(&mut signal.collected, true) {
            on_record(self.queue.collect(signal.packet)?);
        }
        Ok(())
    }
}
