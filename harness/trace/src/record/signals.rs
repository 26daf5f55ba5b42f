//! Signal sets, over raw numbers because programs use real-time signals too.

use libc::{c_int, pid_t};
use std::{mem, ptr};

/// A set of signals. Every method is safe to call between `fork` and `exec`.
#[derive(Clone, Copy)]
pub(super) struct Signals(libc::sigset_t);

impl Signals {
    pub(super) fn only(signal: c_int) -> Self {
        // SAFETY: on Linux, all zeros is the empty set; `sigaddset` checks the number.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigaddset(&mut set, signal);
            Self(set)
        }
    }

    /// Those that are meant for the command: all but this process's own faults and children.
    pub(super) fn relayed() -> Self {
        // SAFETY: all zeros is a valid set, and these calls only write to it.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigfillset(&mut set);
            for own in [libc::SIGCHLD, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
                libc::sigdelset(&mut set, own);
            }
            Self(set)
        }
    }

    /// Holds these back from this thread and the threads that it starts. Returns the old mask.
    pub(super) fn block(self) -> Self {
        self.change_mask(libc::SIG_BLOCK)
    }

    pub(super) fn set_as_mask(self) {
        self.change_mask(libc::SIG_SETMASK);
    }

    fn change_mask(self, how: c_int) -> Self {
        let mut old = self;
        // SAFETY: both sets are valid and distinct.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut old.0) };
        old
    }

    /// Takes the next of these blocked signals. Returns it and its sender, or 0 for the kernel.
    pub(super) fn wait(self) -> (c_int, pid_t) {
        // SAFETY: all zeros is a valid `siginfo_t`, and both pointers are to live values.
        unsafe {
            let mut info = mem::zeroed();
            // It fails only when interrupted, as by a stop.
            while libc::sigwaitinfo(&self.0, &mut info) < 0 {}
            (info.si_signo, sender(&info))
        }
    }

    /// Takes one of these blocked signals, if any has arrived.
    pub(super) fn take_pending(self) -> bool {
        // SAFETY: all zeros is a timeout of zero, and the details may be declined with null.
        unsafe { libc::sigtimedwait(&self.0, ptr::null_mut(), &mem::zeroed()) > 0 }
    }
}

/// The process that sent a signal, or 0 for the kernel.
pub(super) fn sender(info: &libc::siginfo_t) -> pid_t {
    match info.si_code {
        // SAFETY: the kernel fills in the pid for these codes.
        libc::SI_USER | libc::SI_TKILL | libc::SI_QUEUE => unsafe { info.si_pid() },
        _ => 0,
    }
}

pub(super) fn send(pid: pid_t, signal: c_int) {
    // SAFETY: no pointers are passed. It fails only if the process has gone or changed its user.
    unsafe { libc::kill(pid, signal) };
}

/// Lets `signal` do to this process what it does by default. Returns if the process lives on.
pub(super) fn suffer(signal: c_int) {
    // SAFETY: the default action runs no code of ours.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    Signals::only(signal).change_mask(libc::SIG_UNBLOCK).set_as_mask();
}
