//! The log of one run, cut into the stretches that each step ran without a break.

use crate::race::control::{Event, Happening, LOG_CAPACITY, Record};
use crate::translate::Access;
use itertools::Itertools;

pub(super) struct Stretch<'a> {
    /// The event with which it starts, which names its step.
    pub(super) event: Event,
    /// How many accesses the step had made before it.
    pub(super) earlier: u64,
    pub(super) accesses: &'a [Access],
}

/// In the order in which they ran, as far as the log was kept.
pub(super) fn stretches(record: &Record, steps: usize) -> Vec<Stretch<'_>> {
    let mut made = vec![0; steps];
    let pairs = record
        .events()
        .iter()
        .tuple_windows()
        .take_while(|(_, next)| next.position <= LOG_CAPACITY as u64);
    let running = pairs
        .filter(|(event, _)| !matches!(event.what, Happening::Ended(_) | Happening::Paused(_)));
    running
        .map(|(&event, next)| {
            let accesses = record.log(event.position..next.position);
            let earlier = made[event.step];
            made[event.step] += accesses.len() as u64;
            Stretch { event, earlier, accesses }
        })
        .collect()
}
