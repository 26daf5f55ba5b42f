//! Runs a scenario under a chosen schedule, in a forked process.
//!
//! The scenario's threads are real, and so are the table's locks, but only one thread runs at a time.
//! It runs translated code, which lets the scheduler stop it before any access to memory.

mod log;
mod record;
mod scheduler;
mod syscalls;
mod threads;
mod turn;

pub(super) use record::{
    Event, Happening, LOG_CAPACITY, MOST_PREEMPTIONS, Pause, Preemption, RACERS, Record, Schedule,
    Settings,
};

use super::scenario::Scenario;
use crate::context::Context;
use crate::finding::{Finding, Outcome};
use crate::stall::{POLL, Stall};
use crate::table::Mark;
use crate::{fork, stacks, translate};
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tidbench_child::{memory_file, progress};

/// How long a process may sleep or compute where the scheduler cannot see it.
const LONGEST_STALL: Duration = Duration::from_secs(5);
const LONGEST_IMPATIENT_STALL: Duration = Duration::from_millis(500);

/// A forked process that runs one scenario's schedules, each when it is sent a byte.
struct Process {
    id: libc::pid_t,
    socket: UnixStream,
    output: File,
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.id != 0 {
            fork::kill(self.id);
        }
    }
}

pub(super) struct Runner<'a> {
    context: &'a Context,
    record: *mut Record,
    process: Option<Process>,
}

impl<'a> Runner<'a> {
    /// The calling process must have no other thread at work, and make only one runner.
    pub(super) fn new(context: &'a Context) -> Outcome<Self> {
        // Threads do not survive a fork, so a library that starts some is loaded after it.
        if !context.claims.starts_threads {
            context.factory()?;
        }
        // Processes must agree on the addresses of marks.
        Mark::nth(0);
        // SAFETY: a plain call. Each new arena would cost a short-lived process several system calls.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        threads::install()?;
        Ok(Self { context, record: Record::new()?, process: None })
    }

    /// What happened in the last run.
    pub(super) fn record(&self) -> &Record {
        // SAFETY: the mapping is never unmapped, and is written only during `run`.
        unsafe { &*self.record }
    }

    /// Has the next run start in a new process. That is a must before a run of another scenario.
    pub(super) fn restart(&mut self) {
        self.process = None;
    }

    pub(super) fn run(
        &mut self,
        scenario: &Scenario,
        schedule: Schedule,
        settings: Settings,
    ) -> Outcome {
        progress();
        // SAFETY: as in `record`; no process is running a schedule.
        unsafe { (*self.record).reset(schedule, settings) };
        let mut process = self.process.take().map_or_else(|| self.start(scenario), Ok)?;
        // If the process has ended, the read says so.
        let _ = process.socket.write_all(&[0]);
        let (answers, mut stall) = (self.context.answers, Stall::default());
        let limit = if settings.impatient { LONGEST_IMPATIENT_STALL } else { LONGEST_STALL };
        loop {
            match process.socket.read(&mut [0]) {
                Ok(1) => break,
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    progress()
                }
                _ => return self.ending(process),
            }
            if answers.has_advanced() {
                stall = Stall::default();
            } else if stall.has_lasted(answers.process(), limit) {
                return Err(self.stuck(limit));
            }
        }
        self.process = (!scenario.fresh_process).then_some(process);
        Ok(())
    }

    fn ending(&self, mut process: Process) -> Outcome {
        let status = fork::wait_for(std::mem::take(&mut process.id));
        match self.record().finding() {
            Some(finding) => Err(finding),
            None if status.success() && self.record().settings.stops_when_full => Ok(()),
            None => Err(fork::crash(status, "", &process.output)),
        }
    }

    fn stuck(&self, limit: Duration) -> Finding {
        if let Some(number) = self.record().syscall.load(Relaxed).checked_sub(1) {
            return Finding::Unjudged(format!(
                "the table waits for another thread in system call {number}, which the scheduler cannot follow"
            ));
        }
        stacks::record_threads_of(self.context.answers.process());
        Finding::Hung(format!("a call made no progress for {limit:?}"))
    }

    fn start(&self, scenario: &Scenario) -> Outcome<Process> {
        let ((socket, mut theirs), output) = (UnixStream::pair()?, memory_file()?);
        socket.set_read_timeout(Some(POLL))?;
        if let Some(id) = fork::without_handlers()? {
            return Ok(Process { id, socket, output });
        }
        let _ = (rustix::stdio::dup2_stdout(&output), rustix::stdio::dup2_stderr(&output));
        // A scenario may fork, and its child can reuse this thread's stack.
        let scenario = &*Box::leak(Box::new(scenario.clone()));
        // SAFETY: this process exits below, so both outlive their uses. The parent leaves the
        // record alone from the time that it sends a byte until it gets one back.
        let (context, record) = unsafe { (&*ptr::from_ref(self.context), || &mut *self.record) };
        context.answers.work_here();
        if let Err(finding) = context.factory() {
            record().set_finding(&finding);
            fork::exit();
        }
        translate::revalidate();
        tidbench_heap::quarantine(true);
        while theirs.read_exact(&mut [0]).is_ok() {
            context.answers.work_here();
            threads::run_schedule(context, scenario, record());
            let _ = theirs.write_all(&[0]);
        }
        fork::exit()
    }
}
