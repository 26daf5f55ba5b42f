//! Tells a process that is stuck from one that is only short of a core.

use procfs::process::Process;
use std::time::Duration;

/// The time between two looks.
pub(crate) const POLL: Duration = Duration::from_millis(100);
/// A table that is ready to run, but gets hardly any processor time, has this many times as long.
const BUSY_MACHINE_FACTOR: u32 = 10;

/// A time in which no call to the table has begun. Polls are counted in place of reading the clock, so
/// that a suspended machine does not look like a hang.
#[derive(Default)]
pub(crate) struct Stall {
    waited: Duration,
    asleep: Duration,
    ticks_at_start: Option<u64>,
}

impl Stall {
    /// Takes another look at the process, and says whether it has slept or computed for `limit`.
    pub(crate) fn has_lasted(&mut self, process: libc::pid_t, limit: Duration) -> bool {
        let watchdog = rustix::thread::gettid().as_raw_pid();
        let tasks = Process::new(process)
            .and_then(|process| process.tasks())
            .into_iter()
            .flatten()
            .flatten();
        let stats = Vec::from_iter(
            tasks.filter(|task| task.tid != watchdog).filter_map(|task| task.stat().ok()),
        );
        let ticks = stats.iter().map(|stat| stat.utime + stat.stime).sum::<u64>();
        let computed = ticks.saturating_sub(*self.ticks_at_start.get_or_insert(ticks));
        self.waited += POLL;
        self.asleep +=
            if stats.iter().all(|stat| stat.state == 'S') { POLL } else { Duration::ZERO };
        let computed = Duration::from_secs(computed) / procfs::ticks_per_second() as u32;
        self.waited >= limit && self.asleep + computed >= limit
            || self.waited >= limit * BUSY_MACHINE_FACTOR
    }
}
