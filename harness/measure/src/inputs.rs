//! A cell's ids, shared out among its workers before anything is timed or counted.

use crate::value::Value;
use crate::{Fault, Job, host};
use std::collections::HashMap;
use tidbench_results::key::TABLES;
use tidbench_results::{Key, Origin};
use tidstore::Id;
use tidstore::subject::About;

/// A walk is at least this long over all workers, so that a few ids do not make a short loop.
const SHORTEST_WALK: usize = 4096;

pub(crate) struct Inputs {
    pub(crate) key: Key,
    pub(crate) about: About,
    pub(crate) threads: usize,
    pub(crate) seed: u64,
    /// The distinct ids, in order of first use.
    pub(crate) ids: Vec<Id>,
    /// Empty if no id comes twice.
    repeats: Vec<Id>,
}

impl Inputs {
    pub(crate) fn new(job: &Job, about: About, origin: Origin) -> Result<Self, Fault> {
        let (mut ids, mut repeats) =
            job.ids().map_err(|e| Fault::unjudged(format_args!("cannot read the ids: {e}")))?;
        if origin == Origin::Floor {
            // A floor has no table to find ids in, so it is given their ranks.
            if !repeats.is_empty() {
                let ranks: HashMap<Id, Id> = ids.iter().copied().zip(0..).collect();
                repeats.iter_mut().for_each(|id| *id = ranks[id]);
            }
            ids = (0..).take(ids.len()).collect();
        }
        Ok(Self {
            key: job.key.clone(),
            about,
            threads: job.threads(),
            seed: job.seed,
            ids,
            repeats,
        })
    }

    /// Each thread's id in order of starting.
    pub(crate) fn arrivals(&self) -> &[Id] {
        if self.repeats.is_empty() { &self.ids } else { &self.repeats }
    }

    /// A worker's part of `ids`. Parts are contiguous, so workers seldom share a cache line.
    pub(crate) fn share<'a>(&self, ids: &'a [Id], worker: usize) -> &'a [Id] {
        &ids[worker * ids.len() / self.threads..(worker + 1) * ids.len() / self.threads]
    }

    /// The id that a worker is bound to: the latest of its share, as a table finds early ids most easily.
    pub(crate) fn own_id(&self, worker: usize) -> Id {
        self.ids[(worker + 1) * self.ids.len() / self.threads - 1]
    }

    /// The ids that no worker is bound to.
    pub(crate) fn unbound_ids(&self) -> impl Iterator<Item = Id> {
        (0..self.threads)
            .flat_map(|worker| {
                self.share(&self.ids, worker).split_last().map_or(&[][..], |(_, rest)| rest)
            })
            .copied()
    }

    /// `ids` in random order; if they are few, several times over, each time in a new order.
    pub(crate) fn walk(&self, ids: &[Id], worker: usize) -> Vec<Id> {
        let mut rng = fastrand::Rng::with_seed(self.seed ^ worker as u64);
        let mut walk = ids.repeat(SHORTEST_WALK.div_ceil(self.threads * ids.len()));
        walk.chunks_mut(ids.len()).for_each(|lap| rng.shuffle(lap));
        walk
    }

    pub(crate) fn tables(&self) -> usize {
        TABLES.number(&self.key).unwrap_or(1) as usize
    }

    pub(crate) fn has_large_values(&self) -> bool {
        self.key.value_bytes == Some(size_of::<Value<11>>() as u32)
    }

    pub(crate) fn is_oversubscribed(&self) -> bool {
        self.threads > host::cpus() as usize
    }
}
