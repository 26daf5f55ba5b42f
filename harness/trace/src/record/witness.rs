//! Telling a signal for the whole process group from one for this process alone.
//!
//! Nothing in a signal says which it was. So an idle process sits in the group with its signals
//! blocked, and is asked whether it was sent the same one. Linux signals a group's newest members
//! first, so the witness has its copy before this process does.

use super::signals::{self, Signals};
use libc::{c_int, pid_t};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::ptr;

pub(super) struct Witness {
    pid: pid_t,
    line: UnixStream,
}

impl Witness {
    /// The calling thread must have the relayed signals blocked.
    pub(super) fn start() -> io::Result<Self> {
        let (line, theirs) = UnixStream::pair()?;
        // SAFETY: the child neither allocates nor locks, and ends in `_exit`.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop(line);
                testify(theirs)
            }
            pid => Ok(Self { pid, line }),
        }
    }

    /// Whether the group has been sent `signal` since this was last asked.
    pub(super) fn saw(&mut self, signal: c_int) -> bool {
        // Stopping and continuing discard each other while pending. A signal that this process
        // lost in that way must not stay with the witness, to be mistaken for a later one.
        const STOPS: [c_int; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
        let discarded: &[c_int] = match signal {
            libc::SIGCONT => &STOPS,
            _ if STOPS.contains(&signal) => &[libc::SIGCONT],
            _ => &[],
        };
        for &stale in discarded {
            self.take(stale);
        }
        self.take(signal)
    }

    fn take(&mut self, signal: c_int) -> bool {
        let mut answer = [0];
        self.line.write_all(&[signal as u8]).is_ok()
            && self.line.read_exact(&mut answer).is_ok()
            && answer != [0]
    }
}

fn testify(mut line: UnixStream) -> ! {
    // Under its parent's name, `killall tidbench` would look like a signal for the group.
    // SAFETY: this option takes a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr()) };
    let mut signal = [0];
    while line.read_exact(&mut signal).is_ok() {
        let _ = line.write_all(&[Signals::only(signal[0].into()).take_pending().into()]);
    }
    // SAFETY: it runs none of the parent's exit handlers.
    unsafe { libc::_exit(libc::EXIT_SUCCESS) }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: the status may be declined with null.
        let wait = |flags| unsafe { libc::waitpid(self.pid, ptr::null_mut(), flags) };
        // If it was killed and reaped earlier, its pid may be someone else's by now.
        if wait(libc::WNOHANG) == 0 {
            signals::send(self.pid, libc::SIGKILL);
            wait(0);
        }
    }
}
