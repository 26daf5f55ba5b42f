//! The few ptrace requests that recording needs.
//!
//! These use raw signal numbers: the usual wrappers reject the real-time ones, which glibc sends
//! to cancel a thread or change its user.

use super::signals;
use libc::{c_int, c_ulong, c_void, pid_t};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{io, mem, ptr};

/// What a tracee has to tell. After anything but `Ended`, it is held until it is resumed.
#[derive(Clone, Copy)]
pub(super) enum Report {
    /// It has made a thread or a process.
    Created,
    /// It has replaced its program, and now has the id of its process.
    Exec,
    /// It is about to exit. Nobody who joins it has been woken yet.
    Exiting,
    Ended(ExitStatus),
    /// It is about to receive this signal.
    Signal(c_int),
    /// Its process is stopping because of this signal.
    Stopped(c_int),
    /// It is new, or its process has been continued.
    Woken,
}

impl Report {
    fn of(status: c_int) -> Self {
        /// Where ptrace puts its event in a wait status.
        const EVENT_SHIFT: u32 = 16;
        if !libc::WIFSTOPPED(status) {
            return Self::Ended(ExitStatus::from_raw(status));
        }
        match (status >> EVENT_SHIFT, libc::WSTOPSIG(status)) {
            (0, signal) => Self::Signal(signal),
            (libc::PTRACE_EVENT_EXEC, _) => Self::Exec,
            (libc::PTRACE_EVENT_EXIT, _) => Self::Exiting,
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Self::Woken,
            (libc::PTRACE_EVENT_STOP, signal) => Self::Stopped(signal),
            _ => Self::Created,
        }
    }
}

/// Makes the calling thread the tracer of `pid` and of all that it goes on to create.
pub(super) fn seize(pid: pid_t) -> io::Result<()> {
    let options = libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_TRACEEXIT;
    // SAFETY: this request takes its data as a number.
    match unsafe { libc::ptrace(libc::PTRACE_SEIZE, pid, NO_ADDRESS, options as c_ulong) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

const NO_ADDRESS: *mut c_void = ptr::null_mut();

/// The next report from any of this thread's tracees. With `WNOHANG`, there may be none.
pub(super) fn wait(flags: c_int) -> io::Result<Option<(pid_t, Report)>> {
    let mut status = 0;
    loop {
        // SAFETY: `status` is a live integer.
        match unsafe { libc::waitpid(-1, &mut status, flags | libc::__WALL | libc::__WNOTHREAD) } {
            0 => return Ok(None),
            tid @ 1.. => return Ok(Some((tid, Report::of(status)))),
            _ => match io::Error::last_os_error() {
                error if error.kind() == io::ErrorKind::Interrupted => {}
                error => return Err(error),
            },
        }
    }
}

/// Lets a tracee do what it would have done untraced.
pub(super) fn resume(tid: pid_t, report: Report) {
    let (request, signal) = match report {
        Report::Ended(_) => return,
        Report::Signal(signal) => (libc::PTRACE_CONT, signal),
        // It stays stopped, but SIGCONT will wake it.
        Report::Stopped(_) => (libc::PTRACE_LISTEN, 0),
        _ => (libc::PTRACE_CONT, 0),
    };
    // SAFETY: both requests take their data as a number. They fail only if the tracee has been
    // killed, which `wait` will report.
    unsafe { libc::ptrace(request, tid, NO_ADDRESS, signal as c_ulong) };
}

/// After `Created`, the new id. After `Exec`, the id that the thread had before.
pub(super) fn other_id(tid: pid_t) -> Option<pid_t> {
    let mut id: c_ulong = 0;
    // SAFETY: this request writes one `c_ulong`.
    let result = unsafe { libc::ptrace(libc::PTRACE_GETEVENTMSG, tid, NO_ADDRESS, &raw mut id) };
    (result == 0).then_some(id as pid_t)
}

/// After `Signal`, the process that sent it, or 0 for the kernel.
pub(super) fn sender(tid: pid_t) -> pid_t {
    // SAFETY: all zeros is a valid `siginfo_t`, and this request writes one or nothing.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        libc::ptrace(libc::PTRACE_GETSIGINFO, tid, NO_ADDRESS, &raw mut info);
        signals::sender(&info)
    }
}
