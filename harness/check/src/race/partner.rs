//! The second thread of a race.

use crate::finding::Outcome;
use crate::threads::{Watch, cpu_time};
use std::sync::atomic::{AtomicU32, Ordering::Acquire, Ordering::Release};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{io, mem, ptr, thread};

/// How often a paused thread looks at whether its partner is waiting for it.
const POLL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 20_000 };
/// A partner that yields while it waits may use hardly any time on a busy machine.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

const IDLE: u32 = 0;
const ASKED: u32 = 1;
const WORKING: u32 = 2;
const DISMISSED: u32 = 3;

pub(crate) type Job<'a> = &'a (dyn Fn() -> Outcome + Sync);

struct Shared {
    state: AtomicU32,
    job: Mutex<Option<Job<'static>>>,
    result: Mutex<(Outcome, Duration)>,
    watch: OnceLock<io::Result<Watch>>,
}

impl Shared {
    // These use the futex directly because they run in a signal handler.
    fn enter(&self, state: u32) {
        self.state.store(state, Release);
        // SAFETY: the address is a live atomic.
        unsafe { libc::syscall(libc::SYS_futex, self.state.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
    }

    /// Waits a while for the state to become other than `state`, and returns what it is.
    fn wait_out(&self, state: u32, most: *const libc::timespec) -> u32 {
        // SAFETY: the address is a live atomic, and the time is null or valid.
        unsafe {
            libc::syscall(libc::SYS_futex, self.state.as_ptr(), libc::FUTEX_WAIT, state, most)
        };
        self.state.load(Acquire)
    }

    fn serve(&self) {
        self.watch.get_or_init(Watch::this_thread);
        loop {
            match self.wait_out(IDLE, ptr::null()) {
                DISMISSED => return,
                ASKED => self.state.store(WORKING, Release),
                _ => continue,
            }
            let job = self.job.lock().expect(NO_PANIC).expect("a job comes before the request");
            let started = cpu_time();
            let outcome = job();
            *self.result.lock().expect(NO_PANIC) = (outcome, cpu_time() - started);
            self.enter(IDLE);
        }
    }
}

const NO_PANIC: &str = "a panic ends the process";

/// How long a paused thread lets its partner work before it takes it to be waiting for a lock.
#[derive(Clone, Copy)]
pub(crate) enum Patience {
    /// Until it sleeps, or spins for longer than a job that takes this much processor time.
    Work(Duration),
    /// For a job that sleeps anyway.
    Wall(Duration),
}

impl Patience {
    /// For a job of some hundred calls.
    pub(crate) const BRIEF: Self = Self::Work(Duration::from_micros(200));
}

pub(crate) struct Partner(Arc<Shared>);

impl Partner {
    pub(crate) fn start() -> io::Result<Self> {
        let shared = Arc::new(Shared {
            state: AtomicU32::new(IDLE),
            job: Mutex::new(None),
            result: Mutex::new((Ok(()), Duration::ZERO)),
            watch: OnceLock::new(),
        });
        let theirs = Arc::clone(&shared);
        thread::Builder::new().spawn(move || theirs.serve())?;
        // SAFETY: a plain call, which makes this thread's short waits as short as it asks.
        unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1, 0, 0, 0) };
        let partner = Self(shared);
        partner.0.watch.wait().as_ref().map_err(|error| io::Error::from(error.kind()))?;
        Ok(partner)
    }

    /// Runs `work`, which may start `job` once through the function that it is given. That returns
    /// when the job is done or seems to wait for us, and is safe in a signal handler.
    ///
    /// Returns the job's outcome and processor time, if it was started.
    pub(crate) fn beside(
        &self,
        job: Job,
        patience: Patience,
        work: impl FnOnce(&mut dyn FnMut()),
    ) -> Option<(Outcome, Duration)> {
        // SAFETY: we return only when the job is done, and a panic in `work` ends the process.
        *self.0.job.lock().expect(NO_PANIC) =
            Some(unsafe { mem::transmute::<Job, Job<'static>>(job) });
        let mut started = false;
        work(&mut || {
            if !mem::replace(&mut started, true) {
                self.give_way(patience);
            }
        });
        let mut state = self.0.state.load(Acquire);
        while state != IDLE {
            state = self.0.wait_out(state, ptr::null());
        }
        started.then(|| self.0.result.lock().expect(NO_PANIC).clone())
    }

    /// Runs `job` to its end.
    pub(crate) fn run(&self, job: Job) -> (Outcome, Duration) {
        self.beside(job, Patience::Wall(Duration::ZERO), |start| start()).expect("it was started")
    }

    fn give_way(&self, patience: Patience) {
        /// What a job may take beyond twice its usual time.
        const SLACK: Duration = Duration::from_micros(150);
        let Some(Ok(watch)) = self.0.watch.get() else { return };
        let (mut state, cpu, mut began) = (ASKED, watch.cpu_time(), None);
        self.0.enter(state);
        loop {
            state = self.0.wait_out(state, &POLL);
            let waits = match state {
                IDLE => return,
                ASKED => continue,
                _ => began.get_or_insert_with(Instant::now).elapsed(),
            };
            let seems_to_wait = match patience {
                Patience::Wall(most) => waits >= most,
                Patience::Work(usual) => {
                    watch.is_asleep()
                        || watch.cpu_time() - cpu > 2 * usual + SLACK
                        || waits > 2 * usual + LONGEST_PAUSE
                }
            };
            if seems_to_wait {
                return;
            }
        }
    }
}

impl Drop for Partner {
    fn drop(&mut self) {
        self.0.enter(DISMISSED);
    }
}
