//! Starting the command, so that it is traced from its first instruction.

use super::RecordError;
use super::ptrace::{self, Report};
use super::signals::Signals;
use super::task::Task;
use libc::{c_char, c_int, pid_t};
use std::ffi::{CString, OsString};
use std::io::{self, Read, Write};
use std::os::unix::{ffi::OsStrExt, net::UnixStream};
use std::process::ExitStatus;
use std::{fs, ptr};

pub(super) enum Launch {
    /// The program is loaded, and held at its `Report::Exec`.
    Held(Task),
    /// A signal ended it before that.
    Killed(ExitStatus),
}

/// `std::process::Command` cannot do this: it returns only after the `exec`, too late to attach.
pub(super) fn launch(command: &[OsString], mask: Signals) -> Result<Launch, RecordError> {
    let program = command.first().ok_or(RecordError::NoCommand)?;
    let unrunnable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => RecordError::NotFound(program.clone()),
        _ => RecordError::Unrunnable(program.clone(), error),
    };
    let words = command.iter().map(|word| CString::new(word.as_bytes()));
    let words = words.collect::<Result<Vec<_>, _>>().map_err(|e| unrunnable(e.into()))?;
    let argv: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    let (mut ours, theirs) = UnixStream::pair()?;

    // SAFETY: the child neither allocates nor locks, and ends in `exec` or `_exit`.
    let pid = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error().into()),
        0 => {
            drop(ours);
            // SAFETY: `argv` points to the strings in `words`, of which there is one at least.
            unsafe { exec_when_told(&argv, mask, theirs) }
        }
        pid => pid,
    };
    drop(theirs);

    if let Err(error) = ptrace::seize(pid) {
        let tracer = Task::read(pid).ok().and_then(|task| task.tracer);
        let yama = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        drop(ours);
        ptrace::wait(0)?;
        return Err(RecordError::NotPermitted(why_refused(&error, tracer, yama.trim())));
    }
    ours.write_all(&[0])?;
    loop {
        match ptrace::wait(0)? {
            Some((_, Report::Exec)) => return Ok(Launch::Held(read_traced(pid)?)),
            Some((_, Report::Ended(status))) => {
                let mut errno = [0; size_of::<c_int>()];
                return match ours.read_exact(&mut errno) {
                    Ok(()) => {
                        Err(unrunnable(io::Error::from_raw_os_error(c_int::from_ne_bytes(errno))))
                    }
                    Err(_) => Ok(Launch::Killed(status)),
                };
            }
            Some((_, report)) => ptrace::resume(pid, report),
            None => {}
        }
    }
}

/// The child's side: waits for a byte, then becomes the program or answers with `errno`.
///
/// # Safety
/// `argv` holds one or more C strings, then null.
unsafe fn exec_when_told(argv: &[*const c_char], mask: Signals, mut parent: UnixStream) -> ! {
    // SAFETY: these take integers only.
    unsafe {
        // SIGKILL cannot be passed on, so the kernel does it.
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        // Rust ignores SIGPIPE, and the program would inherit that.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
    if parent.read_exact(&mut [0]).is_ok() {
        mask.set_as_mask();
        // SAFETY: the caller vouches for `argv`.
        unsafe { libc::execvp(argv[0], argv.as_ptr()) };
        let errno = io::Error::last_os_error().raw_os_error().unwrap_or(0);
        let _ = parent.write_all(&errno.to_ne_bytes());
    }
    // SAFETY: it runs none of the parent's exit handlers.
    unsafe { libc::_exit(libc::EXIT_FAILURE) }
}

/// Another pid namespace's /proc has no such process, or one that is not being traced.
fn read_traced(pid: pid_t) -> io::Result<Task> {
    let traced = Task::read(pid).ok().filter(|task| task.tracer.is_some());
    traced.ok_or_else(|| io::Error::other("/proc does not show it; mount /proc in this namespace"))
}

fn why_refused(error: &io::Error, tracer: Option<pid_t>, yama_scope: &str) -> String {
    match (tracer, yama_scope) {
        (Some(tracer), _) => format!(
            "a process can have only one tracer, and {tracer} already traces this one; \
             run tidbench outside any debugger, strace or other recording"
        ),
        (_, "2") => "kernel.yama.ptrace_scope is 2, which keeps it for root; \
                     run `sudo sysctl kernel.yama.ptrace_scope=1`"
            .to_owned(),
        (_, "3") => "kernel.yama.ptrace_scope is 3, which forbids it until the next boot; \
                     set it to 1 in /etc/sysctl.d and restart"
            .to_owned(),
        _ => format!(
            "ptrace answered \"{error}\", so a sandbox or security policy probably forbids it; \
             in a container, try `--cap-add SYS_PTRACE`"
        ),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_refusal_names_its_remedy() {
        let error = std::io::Error::from_raw_os_error(libc::EPERM);
        let why = |tracer, scope| super::why_refused(&error, tracer, scope);
        assert!(why(Some(42), "2").contains("42 already traces"));
        assert!(why(None, "2").contains("sudo sysctl"));
        assert!(why(None, "3").contains("restart"));
        assert!(why(None, "1").contains("SYS_PTRACE"));
    }
}
