//! Real threads that run one at a time, each when the scheduler gives it the turn.

use super::record::{Happening, Pause};
use super::scheduler::Scheduler;
use crate::finding::Finding;
use crate::race::execution::Execution;
use crate::stacks;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::time::{Duration, Instant};
use std::{cell::UnsafeCell, iter, ptr, thread};

/// How long threads may do nothing but yield or wait before they are hung.
const PATIENCE: Duration = Duration::from_secs(2);
const SHORT_PATIENCE: Duration = Duration::from_millis(30);
/// The table's own threads get this many times as long, as a busy machine may hold them up.
const OWN_THREADS_FACTOR: u32 = 5;
/// The clock is not consulted before this many turns have led nowhere.
const MOST_IDLE_TURNS: u64 = 500;
const POLL: Duration = Duration::from_micros(20);

/// What one thread sleeps on until it has the turn.
#[derive(Default)]
pub(super) struct Signal(AtomicU32);

impl Signal {
    fn futex(&self, operation: libc::c_int, value: u32) {
        let operation = operation | libc::FUTEX_PRIVATE_FLAG;
        // SAFETY: the address is a live atomic.
        unsafe { libc::syscall(libc::SYS_futex, self.0.as_ptr(), operation, value, 0) };
    }

    pub(super) fn give(&self) {
        self.0.store(1, Release);
        self.futex(libc::FUTEX_WAKE, 1);
    }

    pub(super) fn take(&self) {
        while self.0.swap(0, Acquire) == 0 {
            self.futex(libc::FUTEX_WAIT, 0);
        }
    }
}

/// One schedule of one scenario, in progress.
pub(super) struct Run {
    pub(super) execution: Execution<'static>,
    scheduler: UnsafeCell<Scheduler>,
    pub(super) signals: Vec<Signal>,
    /// For the thread that starts and joins the others.
    pub(super) coordinator: Signal,
}

static RUN: AtomicPtr<Run> = AtomicPtr::new(ptr::null_mut());

impl Run {
    /// Makes this the current run. It is leaked, as a thread that never exits goes on waiting in it.
    pub(super) fn start(execution: Execution<'static>, scheduler: Scheduler) -> &'static Self {
        let signals = iter::repeat_with(Signal::default).take(scheduler.threads.len()).collect();
        let run = Self {
            execution,
            scheduler: scheduler.into(),
            signals,
            coordinator: Signal::default(),
        };
        RUN.store(Box::into_raw(Box::new(run)), Release);
        Self::current()
    }

    pub(super) fn current() -> &'static Self {
        // SAFETY: only the threads of a run ask, and runs are never freed.
        unsafe { &*RUN.load(Acquire) }
    }

    /// Only the thread that has the turn may call this, and `work` must not give the turn away.
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut Scheduler) -> R) -> R {
        // SAFETY: one thread has the turn at a time, and the signals order their uses.
        work(unsafe { &mut *self.scheduler.get() })
    }

    /// Ends the process with `finding` as the result of the run.
    pub(super) fn fail(&self, finding: Finding) -> ! {
        self.with(|scheduler| scheduler.record.set_finding(&finding));
        crate::fork::exit()
    }

    pub(super) fn hang(&self, how: &str) -> ! {
        stacks::record(format_args!("{}", stacks::HUNG));
        self.fail(Finding::Hung(how.into()))
    }

    /// Counts a turn in which nothing was achieved, and ends the run if that has gone on too long.
    pub(super) fn idle(&self, how: &str) {
        let is_hung = self.with(|scheduler| {
            scheduler.poll_waits();
            scheduler.idle_turns += 1;
            scheduler.busy_since = scheduler.log.position();
            let patience = match (scheduler.record.settings.impatient, scheduler.has_own_threads) {
                (true, false) => SHORT_PATIENCE,
                (false, true) => PATIENCE * OWN_THREADS_FACTOR,
                _ => PATIENCE,
            };
            scheduler.idle_turns > MOST_IDLE_TURNS
                && scheduler.idle_since.get_or_insert_with(Instant::now).elapsed() > patience
        });
        if is_hung {
            self.hang(how);
        }
    }

    /// The thread to run next. If none can, it waits for the table's own threads, lets a timed wait
    /// run out, or ends the run as a deadlock.
    pub(super) fn choose(&self) -> usize {
        const DEADLOCK: &str = "a call blocked for good";
        loop {
            if let Some(thread) = self.with(|scheduler| scheduler.choose()) {
                return thread;
            } else if self.with(|scheduler| scheduler.has_own_threads) {
                thread::sleep(POLL);
                self.with(Scheduler::count_accesses);
                self.idle(DEADLOCK);
            } else if self.with(time_out_a_wait) {
                self.idle(DEADLOCK);
            } else if self.has_unknown_threads() {
                self.with(|scheduler| scheduler.has_own_threads = true);
            } else {
                self.hang(DEADLOCK);
            }
        }
    }

    /// Whether the table has started a thread where that could not be seen, as during a prefill.
    fn has_unknown_threads(&self) -> bool {
        // A thread that has been joined takes a moment to leave the count.
        thread::sleep(Duration::from_millis(5));
        let known = self.with(|scheduler| {
            scheduler.threads.iter().filter(|thread| thread.handle.is_some()).count()
        });
        crate::fork::thread_count() > known + 1
    }

    /// Gives the turn to `next`, which the coordinator starts if need be, and waits to get it back.
    pub(super) fn pass_to(&self, next: usize) {
        let (me, has_started) = self.with(|scheduler| {
            let me = scheduler.current;
            scheduler.start_slice(next);
            (me, scheduler.threads[next].handle.is_some())
        });
        if next != me {
            if has_started { &self.signals[next] } else { &self.coordinator }.give();
            self.signals[me].take();
        }
    }

    /// Notes that the current thread stops in the middle of a step.
    pub(super) fn note_pause(&self, pause: Pause) {
        /// A hang can pause without end, and only the first pauses are shown.
        const MOST_EXPLAINED_TURNS: u64 = 4;
        let (event, is_wanted) = self.with(|scheduler| {
            let is_wanted = scheduler.record.settings.records_stacks
                && scheduler.idle_turns < MOST_EXPLAINED_TURNS;
            (scheduler.note(Happening::Paused(pause)), is_wanted)
        });
        if is_wanted {
            stacks::record(format_args!("{event}"));
        }
    }

    /// In the middle of a step, lets the thread with the highest priority run.
    pub(super) fn pause(&self, pause: Pause) {
        let me = self.with(|scheduler| scheduler.current);
        if pause == Pause::Yielded && self.with(|scheduler| scheduler.choose()) == Some(me) {
            return self.pass_to(me);
        }
        self.note_pause(pause);
        self.pass_to(self.choose());
        self.with(|scheduler| scheduler.note(Happening::Resumed));
    }

    /// The current thread is waiting for some other to do something.
    pub(super) fn yield_turn(&self) {
        self.idle("a call spun without end");
        if self.with(|scheduler| scheduler.has_own_threads) {
            thread::yield_now();
        }
        self.with(|scheduler| scheduler.demote(None));
        self.pause(Pause::Yielded);
    }

    /// Marks the process as being in a real system call while `work` runs.
    pub(super) fn in_syscall(&self, number: usize, work: impl FnOnce()) {
        let holds_others_up = self.with(|scheduler| {
            (0..scheduler.threads.len())
                .any(|thread| thread != scheduler.current && scheduler.can_run(thread))
        });
        let mark = |mark| self.with(|scheduler| scheduler.record.syscall.store(mark, Relaxed));
        mark(if holds_others_up { number + 1 } else { 0 });
        work();
        mark(0);
    }
}

fn time_out_a_wait(scheduler: &mut Scheduler) -> bool {
    let timed = scheduler
        .threads
        .iter_mut()
        .filter_map(|thread| thread.wait.as_mut())
        .filter(|wait| wait.deadline.is_some());
    timed.min_by_key(|wait| wait.deadline).map(|wait| wait.has_timed_out = true).is_some()
}
