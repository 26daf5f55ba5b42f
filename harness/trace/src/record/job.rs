//! Job control: a shell watches this process, so it must stop when the command is suspended.

use super::ptrace::{self, Report};
use super::signals;
use libc::{c_int, pid_t};
use std::time::{Duration, Instant};
use std::{io, thread};

/// No tracee receives a signal while its tracer is stopped. This leaves the command's children
/// time to handle Ctrl-Z, as an editor does to restore the terminal.
const GRACE: Duration = Duration::from_millis(100);

const POLL: Duration = Duration::from_millis(1);

pub(super) struct Job {
    pid: pid_t,
    state: State,
}

enum State {
    Running,
    /// The command has been given a stop signal, which it may yet catch.
    Asked,
    Stopped {
        signal: c_int,
        since: Instant,
    },
}

impl Job {
    pub(super) fn new(pid: pid_t) -> Self {
        Self { pid, state: State::Running }
    }

    /// Takes in a report from one of the command's own threads, before that thread is resumed.
    pub(super) fn note(&mut self, tid: pid_t, report: Report) {
        self.state = match (report, &self.state) {
            // Whoever sent this will continue the command alone, which takes a running tracer.
            (Report::Signal(libc::SIGSTOP), _) if ptrace::sender(tid) != self.pid => State::Running,
            (Report::Signal(libc::SIGSTOP | libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU), _) => {
                State::Asked
            }
            (Report::Stopped(signal), State::Asked) => {
                State::Stopped { signal, since: Instant::now() }
            }
            (Report::Woken, State::Stopped { .. }) => State::Running,
            _ => return,
        };
    }

    /// Waits for a report; but if the command is suspended, only briefly or by stopping too.
    pub(super) fn wait(&mut self) -> io::Result<Option<(pid_t, Report)>> {
        match self.state {
            State::Stopped { since, .. } if since.elapsed() < GRACE => thread::sleep(POLL),
            State::Stopped { signal, .. } => {
                self.state = State::Running;
                signals::suffer(signal);
            }
            State::Running | State::Asked => return ptrace::wait(0),
        }
        Ok(None)
    }
}
