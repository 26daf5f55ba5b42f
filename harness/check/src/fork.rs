//! Forked processes, and the little else that `check` asks of the kernel.

use crate::finding::{Finding, Outcome};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Mutex;
use std::time::Duration;
use tidbench_child::{current_step, last_words, memory_file, outside_cause};

/// Where this process writes its outcome, if [`run`] started it.
static OUTCOME: Mutex<Option<File>> = Mutex::new(None);

/// Runs `work` in a forked copy of this process, whose crash is an outcome like any other.
pub(crate) fn run<R: Serialize + DeserializeOwned>(
    work: impl FnOnce() -> Outcome<R>,
) -> Outcome<R> {
    let mut file = memory_file()?;
    // SAFETY: the child goes on with only this thread, and glibc keeps `malloc` usable there.
    let Some(child) = forked(unsafe { libc::fork() })? else {
        *OUTCOME.lock().expect("a panic ends the process") = Some(file);
        conclude(&work());
        exit()
    };
    let status = wait_for(child);
    file.rewind()?;
    let log = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    serde_json::from_reader(BufReader::new(file))
        .unwrap_or_else(|_| Err(crash(status, &current_step(), &log)))
}

/// In a process that [`run`] started, ends it with this outcome. Elsewhere it does nothing.
pub(crate) fn conclude<R: Serialize>(outcome: &Outcome<R>) {
    if let Some(file) = &*OUTCOME.lock().expect("a panic ends the process") {
        let mut writer = BufWriter::new(file);
        let _ = serde_json::to_writer(&mut writer, outcome).map(|()| writer.flush());
        exit()
    }
}

/// What to make of a process that ended with no outcome.
pub(crate) fn crash(status: ExitStatus, step: &str, log: &File) -> Finding {
    match outside_cause(status) {
        Some(cause) => Finding::Unjudged(format!("a process was ended by {cause}")),
        None => Finding::Crashed(format!("ended with {status}{step}{}", last_words(log))),
    }
}

/// Forks without the handlers of `pthread_atfork`, so that a table takes the child for the process
/// that loaded it. No other thread may hold a lock. It gives `None` in the child.
#[cfg(target_arch = "x86_64")]
pub(crate) fn without_handlers() -> io::Result<Option<libc::pid_t>> {
    // SAFETY: as above. glibc's record of this thread's id goes stale, but stays unique.
    forked(unsafe { libc::syscall(libc::SYS_fork) } as libc::pid_t)
}

fn forked(result: libc::pid_t) -> io::Result<Option<libc::pid_t>> {
    match result {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            die_with_parent();
            Ok(None)
        }
        child => Ok(Some(child)),
    }
}

pub(crate) fn die_with_parent() {
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
}

/// Ends a forked process without the handlers and destructors that belong to its parent.
pub(crate) fn exit() -> ! {
    // SAFETY: a plain call.
    unsafe { libc::_exit(0) }
}

pub(crate) fn wait_for(child: libc::pid_t) -> ExitStatus {
    let mut status = 0;
    // SAFETY: a plain call about our own child.
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    ExitStatus::from_raw(status)
}

/// If a child did not end well, ends this process in the same way.
#[cfg(target_arch = "x86_64")]
pub(crate) fn share_fate(status: ExitStatus) {
    // SAFETY: plain calls, after which this process is gone.
    unsafe {
        if let Some(signal) = status.signal() {
            libc::signal(signal, libc::SIG_DFL);
            libc::syscall(libc::SYS_kill, libc::getpid(), signal);
        }
        if !status.success() {
            libc::_exit(status.code().unwrap_or(1));
        }
    }
}

#[cfg(target_arch = "x86_64")]
pub(crate) fn kill(child: libc::pid_t) {
    // SAFETY: a plain call. The child has not been reaped, so its id is still its own.
    unsafe { libc::kill(child, libc::SIGKILL) };
    wait_for(child);
}

/// Zeroed memory for a `T`, which forked processes share, and which is never unmapped.
pub(crate) fn shared_zeros<T>() -> io::Result<*mut T> {
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new mapping.
    match unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            size_of::<T>(),
            libc::PROT_READ | libc::PROT_WRITE,
            flags,
            -1,
            0,
        )
    } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.cast()),
    }
}

pub(crate) fn thread_count() -> usize {
    let stat = procfs::process::Process::myself().and_then(|process| process.stat());
    stat.map_or(0, |stat| stat.num_threads as usize)
}

#[cfg(target_arch = "x86_64")]
pub(crate) fn read_clock(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: a plain call.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// What this process and its finished children have used: the time, and the most memory in KiB.
pub(crate) fn usage() -> (Duration, i64) {
    let of = |who| {
        // SAFETY: zeros are a valid result, and the call fills in the real one.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage
        };
        let times = [usage.ru_utime, usage.ru_stime]
            .map(|time| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32));
        (times[0] + times[1], usage.ru_maxrss)
    };
    let [own, children] = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(of);
    (own.0 + children.0, own.1.max(children.1))
}
