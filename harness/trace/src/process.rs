//! One process of a trace, and the ids of its threads.

use crate::Scheme;
use itertools::Itertools;
use std::ops::RangeInclusive;

/// One program in one address space, with at least one thread.
///
/// An `exec` discards every table, so a process that made threads and then replaced its program
/// appears twice, under one pid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub(crate) pid: Option<u32>,
    pub(crate) name: String,
    /// In start order.
    pub(crate) threads: Vec<Thread>,
    pub(crate) alive_at_end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    pub(crate) kernel: u64,
    pub(crate) recycled: u64,
}

impl Process {
    /// The process id. A plain list has none.
    pub fn pid(&self) -> Option<u32> {
        self.pid
    }

    /// The kernel's name for the program, without control characters. A plain list is "id list".
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Threads ever created, including the main thread.
    pub fn threads_created(&self) -> usize {
        self.threads.len()
    }

    /// The most threads that were alive at once.
    pub fn peak_alive(&self) -> usize {
        // Lowest-free numbering reaches a new id only when all below it are held.
        *self.id_range(Scheme::Recycled).end() as usize + 1
    }

    /// Threads that had not exited where the trace ends. In a whole recording, they are a daemon's.
    pub fn alive_at_end(&self) -> usize {
        self.alive_at_end
    }

    /// The lowest and highest id.
    pub fn id_range(&self, scheme: Scheme) -> RangeInclusive<u64> {
        let (low, high) = self.ids(scheme).minmax().into_option().expect("a process has a thread");
        low..=high
    }

    /// The id of each thread, in start order. An id that is reused appears again.
    pub fn ids(&self, scheme: Scheme) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.threads.iter().enumerate().map(move |(index, thread)| match scheme {
            Scheme::Kernel => thread.kernel,
            Scheme::Counter => index as u64,
            Scheme::Recycled => thread.recycled,
        })
    }

    /// Each id once, in order of first use.
    pub fn distinct_ids(&self, scheme: Scheme) -> Vec<u64> {
        self.ids(scheme).unique().collect()
    }

    /// The first thread whose id is `limit` or more, and so overflows a table of `limit` slots.
    /// The main thread is number 1.
    pub fn first_overflow(&self, scheme: Scheme, limit: u64) -> Option<usize> {
        self.ids(scheme).position(|id| id >= limit).map(|index| index + 1)
    }
}
