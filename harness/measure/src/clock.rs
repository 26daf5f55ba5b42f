//! How long a worker was busy, without the time for which other processes had its core.

use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

/// What a cell's time is taken from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clock {
    /// The wall clock, for workers that wait for each other or for a device.
    Wall,
    /// The thread's processor time, where threads share cores and mostly wait for one.
    Processor,
    /// The wall clock if the thread slept, which is the table's doing. Otherwise it lost time only to
    /// other processes, and its processor time counts if that is less.
    WallUnlessPreempted,
}

/// The calling thread's accounts with the kernel.
pub(crate) struct Usage {
    processor: Duration,
    sleeps: libc::c_long,
}

impl Usage {
    fn now() -> Self {
        // SAFETY: zeros are a valid `rusage`, and the call only fills it in.
        let sleeps = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
            usage.ru_nvcsw
        };
        Self {
            processor: clock_gettime(ClockId::ThreadCPUTime)
                .try_into()
                .expect("it is not negative"),
            sleeps,
        }
    }
}

impl Clock {
    /// Call it just before the wall clock starts.
    pub(crate) fn start(self) -> Option<Usage> {
        (self != Self::Wall).then(Usage::now)
    }

    /// The busy time since `start`, given that `wall` has passed.
    pub(crate) fn stop(self, start: Option<Usage>, wall: Duration) -> Duration {
        match start.map(|start| (Usage::now(), start)) {
            Some((end, start)) if self == Self::Processor || end.sleeps == start.sleeps => {
                // A coarse processor clock may not have moved at all.
                Some(end.processor - start.processor)
                    .filter(|time| !time.is_zero())
                    .map_or(wall, |time| time.min(wall))
            }
            _ => wall,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sleep_is_the_tables_time_unless_threads_share_cores() {
        const WALL: Duration = Duration::from_secs(1000);
        let busy = |clock: Clock| {
            let start = clock.start();
            std::thread::sleep(Duration::from_millis(1));
            clock.stop(start, WALL)
        };
        assert_eq!([Clock::Wall, Clock::WallUnlessPreempted].map(busy), [WALL; 2]);
        assert_ne!(busy(Clock::Processor), WALL);
    }
}
