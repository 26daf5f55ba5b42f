//! The parts of timed loops that all workloads share.

use crate::Fault;
use crate::inputs::Inputs;
use hdrhistogram::Histogram;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;
use tidstore::Id;

/// Operations between signs of life. Even at a millisecond each, a slow table is not taken for hung.
pub(super) const OPS_PER_HEARTBEAT: usize = 1024;

/// `table`, as if the compiler had never seen it, so that no part of a lookup is hoisted out of a
/// loop or shared with the last. Unlike `black_box`, it costs no instruction.
#[inline(always)]
pub(super) fn opaque<T>(table: &T) -> &T {
    let mut pointer = std::ptr::from_ref(table);
    // SAFETY: the assembly is empty, so the pointer comes back as it was.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) pointer, options(nostack, preserves_flags));
        &*pointer
    }
}

/// Applies `operation` to each of `ids` until it fails.
#[inline(always)]
pub(super) fn for_ids<E>(
    ids: &[Id],
    mut operation: impl FnMut(Id) -> Result<(), E>,
) -> Result<(), E> {
    ids.chunks(OPS_PER_HEARTBEAT).try_for_each(|stretch| {
        tidbench_child::progress();
        stretch.iter().try_for_each(|&id| operation(id))
    })
}

/// Whether single operations are timed.
pub(super) trait Stopwatch {
    fn time<R>(&mut self, operation: impl FnOnce() -> R) -> R;
}

/// They are not.
pub(super) struct Untimed;

impl Stopwatch for Untimed {
    #[inline(always)]
    fn time<R>(&mut self, operation: impl FnOnce() -> R) -> R {
        operation()
    }
}

/// How many operations took how many nanoseconds, a clock read included.
pub(crate) struct Latencies {
    pub(crate) histogram: Histogram<u64>,
    /// The longest in each run of [`OPS_PER_HEARTBEAT`] operations, in order.
    pub(crate) longest: Vec<u64>,
}

impl Default for Latencies {
    fn default() -> Self {
        /// Within 1%, in about 30 KiB for each of up to 10,000 threads.
        const DIGITS: u8 = 2;
        Self {
            histogram: Histogram::new(DIGITS).expect("it allows five digits"),
            longest: Vec::new(),
        }
    }
}

impl Stopwatch for Latencies {
    #[inline(always)]
    fn time<R>(&mut self, operation: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = operation();
        let ns = start.elapsed().as_nanos() as u64;
        match self.longest.get_mut(self.histogram.len() as usize / OPS_PER_HEARTBEAT) {
            Some(longest) => *longest = ns.max(*longest),
            None => self.longest.push(ns),
        }
        self.histogram += ns;
        result
    }
}

/// Keeps the other workers going for as long as worker 0 works.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct LeaderDone {
    done: AtomicBool,
}

impl LeaderDone {
    pub(super) fn reset(&mut self) {
        *self.done.get_mut() = false;
    }

    #[inline(always)]
    pub(super) fn lead<R>(&self, work: impl FnOnce() -> R) -> R {
        let result = work();
        self.done.store(true, Relaxed);
        result
    }

    /// Repeats `step` until the lead is done, and at least once.
    #[inline(always)]
    pub(super) fn follow(
        &self,
        inputs: &Inputs,
        mut step: impl FnMut() -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let crowded = inputs.is_oversubscribed();
        loop {
            step()?;
            if self.done.load(Relaxed) {
                return Ok(());
            }
            if crowded {
                std::thread::yield_now();
            }
        }
    }
}
