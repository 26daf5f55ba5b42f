//! Tells a thread that is stuck from one that is only short of a core.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

/// No call that needs nobody else sleeps or computes for this long.
const LONGEST_SLEEP: Duration = Duration::from_millis(40);
const LONGEST_WORK: Duration = Duration::from_millis(250);

fn read(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: a plain call. The clock of a thread that is gone leaves the zeros.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The time that the calling thread has spent running.
pub(crate) fn cpu_time() -> Duration {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// A view of another thread. Looking is safe in a signal handler.
pub(crate) struct Watch {
    stat: File,
    clock: libc::clockid_t,
}

impl Watch {
    pub(crate) fn this_thread() -> io::Result<Self> {
        let mut clock = 0;
        // SAFETY: plain calls, which cannot fail for the calling thread.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Ok(Self { stat: File::open("/proc/thread-self/stat")?, clock })
    }

    /// The first thread of a child that has not been reaped.
    pub(crate) fn process(pid: libc::pid_t) -> io::Result<Self> {
        let mut clock = 0;
        // SAFETY: a plain call.
        unsafe { libc::clock_getcpuclockid(pid, &mut clock) };
        Ok(Self { stat: File::open(format!("/proc/{pid}/stat"))?, clock })
    }

    pub(crate) fn cpu_time(&self) -> Duration {
        read(self.clock)
    }

    pub(crate) fn is_asleep(&self) -> bool {
        // The state follows the name, which is in brackets and has at most 15 bytes.
        let mut line = [0; 48];
        let _ = self.stat.read_at(&mut line, 0);
        line.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" S"))
    }
}

/// A wait for one call to end.
pub(crate) struct Vigil<'a> {
    watch: &'a Watch,
    cpu_at_start: Duration,
    asleep_since: Option<Instant>,
}

impl<'a> Vigil<'a> {
    pub(crate) fn new(watch: &'a Watch) -> Self {
        Self { watch, cpu_at_start: watch.cpu_time(), asleep_since: None }
    }

    /// Takes another look, and says how the thread is stuck if it is.
    pub(crate) fn stuck(&mut self) -> Option<&'static str> {
        let now = Instant::now();
        self.asleep_since = self.watch.is_asleep().then(|| self.asleep_since.unwrap_or(now));
        if self.asleep_since.is_some_and(|since| now - since > LONGEST_SLEEP) {
            return Some("blocked for good");
        }
        let worked = self.watch.cpu_time().saturating_sub(self.cpu_at_start);
        (worked > LONGEST_WORK).then_some("spun without end")
    }
}
