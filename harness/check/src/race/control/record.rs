//! The memory in which a search tells a forked process what schedule to run, and reads what happened.
//! What the process wrote survives its crash.

use crate::finding::Finding;
use crate::race::history::Reply;
use crate::translate::Access;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

/// The most threads that race in one scenario.
pub(crate) const RACERS: usize = 3;
pub(crate) const MOST_PREEMPTIONS: usize = 3;

/// Later accesses are made, but not kept.
pub(crate) const LOG_CAPACITY: usize = 1 << 21;
/// The most accesses between two looks by the scheduler.
pub(crate) const QUANTUM: usize = 512;
const MOST_EVENTS: usize = 1 << 16;
const FINDING_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Preemption {
    pub(crate) step: usize,
    /// It comes just before this access of the step, counted from 1. With 0 the step has not begun.
    pub(crate) access: u64,
    /// The thread that runs next. If it is the same one, its signal handler runs.
    pub(crate) to: usize,
}

/// Decides every switch between threads. Apart from preemptions, a thread runs until it waits or has
/// no more to do, and then the first in order of priority that can run does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    pub(crate) priorities: [usize; RACERS],
    /// Each gives the preempted thread the lowest priority.
    pub(crate) preemptions: [Option<Preemption>; MOST_PREEMPTIONS],
    /// How many yields and sleeps return with no other thread having run, as when those are stalled.
    pub(crate) ignored_yields: u32,
}

/// What stays the same for many schedules.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    /// The table has threads of its own, which run freely.
    pub(crate) has_own_threads: bool,
    /// A call that makes more accesses than this is hung.
    pub(crate) longest_call: u64,
    /// A hang has been seen already, or would be no fault, so it need not be waited out in full.
    pub(crate) impatient: bool,
    /// The run ends, with no verdict, when the log is full.
    pub(crate) stops_when_full: bool,
    /// A backtrace is written wherever a thread stops.
    pub(crate) records_stacks: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pause {
    Preempted,
    Interrupted,
    Blocked,
    Yielded,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Happening {
    Began,
    Ended(Reply),
    Paused(Pause),
    Resumed,
    /// Memory that was read or written in one go, by `memcpy` or the like.
    Bulk {
        start: usize,
        bytes: usize,
        writes: bool,
    },
    /// A block that was freed, and will not be reused during this run.
    Freed {
        start: usize,
        bytes: usize,
    },
    /// Everything up to the end of the run happens in a forked child.
    InChild,
}

#[derive(Clone, Copy)]
pub(crate) struct Event {
    /// How many accesses came before it.
    pub(crate) position: u64,
    pub(crate) step: usize,
    pub(crate) what: Happening,
}

pub(crate) struct Record {
    pub(crate) schedule: Schedule,
    pub(crate) settings: Settings,
    /// One more than the number of a system call that is holding up other threads, or 0.
    pub(crate) syscall: AtomicUsize,
    pub(crate) started_a_thread: bool,
    pub(crate) accesses: u64,
    /// Bytes that were copied or freed in bulk.
    pub(crate) bulk_bytes: u64,
    event_count: usize,
    finding_bytes: usize,
    finding: [u8; FINDING_BYTES],
    events: [Event; MOST_EVENTS],
    /// Accesses past the capacity go round in the spare entries at the end.
    pub(super) log: [Access; LOG_CAPACITY + 4 * QUANTUM],
}

impl Record {
    pub(super) fn new() -> io::Result<*mut Self> {
        crate::fork::shared_zeros()
    }

    pub(super) fn reset(&mut self, schedule: Schedule, settings: Settings) {
        (self.schedule, self.settings) = (schedule, settings);
        (self.accesses, self.bulk_bytes, self.event_count, self.finding_bytes) = (0, 0, 0, 0);
        *self.syscall.get_mut() = 0;
    }

    pub(crate) fn events(&self) -> &[Event] {
        &self.events[..self.event_count]
    }

    /// Says whether there was room.
    pub(super) fn add(&mut self, event: Event) -> bool {
        let has_room = self.event_count < MOST_EVENTS;
        if has_room {
            self.events[self.event_count] = event;
            self.event_count += 1;
        }
        has_room
    }

    pub(super) fn keep_events(&mut self, count: usize) {
        self.event_count = count;
    }

    /// Those of the accesses at `positions` that were kept.
    pub(crate) fn log(&self, positions: Range<u64>) -> &[Access] {
        let kept = |position: u64| (position as usize).min(LOG_CAPACITY);
        &self.log[kept(positions.start)..kept(positions.end)]
    }

    pub(super) fn set_finding(&mut self, finding: &Finding) {
        let mut room = &mut self.finding[..];
        serde_json::to_writer(&mut room, finding).expect("findings are short");
        self.finding_bytes = FINDING_BYTES - room.len();
    }

    /// Unlike [`Self::finding`], it does not allocate.
    pub(super) fn has_finding(&self) -> bool {
        self.finding_bytes > 0
    }

    pub(super) fn finding(&self) -> Option<Finding> {
        serde_json::from_slice(&self.finding[..self.finding_bytes]).ok()
    }
}
