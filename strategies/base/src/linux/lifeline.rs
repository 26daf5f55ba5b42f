//! Learning that a thread has ended, where it can no longer say so itself.

use super::errno::attempt;
use super::exit::forks;

#[derive(Clone, Copy)]
pub(crate) struct Lifeline {
    kernel_id: libc::c_long,
    forks: u32,
}

impl Lifeline {
    pub(crate) fn of_this_thread() -> Option<Self> {
        // SAFETY: the call has no arguments and cannot fail.
        Some(Self { kernel_id: unsafe { libc::syscall(libc::SYS_gettid) }, forks: forks() })
    }

    /// It may be false for a thread that has ended, but is never true for one that runs. A thread that
    /// forks has another kernel id in the child, so nothing from before a fork counts.
    pub(crate) fn has_ended(self) -> bool {
        // SAFETY: signal 0 is not sent; it only asks whether the thread exists.
        let probe = || unsafe {
            libc::syscall(
                libc::SYS_tgkill,
                libc::c_long::from(libc::getpid()),
                self.kernel_id,
                0 as libc::c_long,
            )
        };
        self.forks == forks() && attempt(probe) == Err(libc::ESRCH)
    }
}
