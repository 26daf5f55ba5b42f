//! The parent's side.

use crate::ending::{last_words, outside_cause};
use crate::interrupt::interrupted;
use crate::machine::{memory_file, memory_limit, preloads_without_allocators, thread_limits};
use crate::status_page::StatusPage;
use procfs::WithCurrentSystemInfo;
use serde::{Serialize, de::DeserializeOwned};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// How often a waiting parent looks at the child's progress and memory, and for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

/// The log is held in memory, so it is emptied whenever it passes this size.
const MOST_LOG_BYTES: u64 = 1 << 20;

/// When the parent gives up on a child.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The longest time without [`crate::progress`].
    pub stall: Duration,
    /// The most resident memory, in bytes. Address space that is only reserved does not count.
    pub memory: u64,
}

/// Why a child gave no answer. The child has been ended. Each text continues "it ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// It died.
    #[error("{0}")]
    Crashed(String),
    /// It passed [`Limits::stall`].
    #[error("{0}")]
    Hung(String),
    /// It passed [`Limits::memory`].
    #[error("{0}")]
    OutOfMemory(String),
    /// The machine or the shell's limits stopped it, which says nothing about what it was running.
    #[error("{0}")]
    Machine(String),
    /// The user asked the parent to stop.
    #[error("interrupted")]
    Interrupted,
}

/// How to start a program that calls [`crate::serve`].
#[derive(Clone, Debug)]
pub struct Launcher {
    program: PathBuf,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    fixed_addresses: bool,
}

impl Launcher {
    /// Starts `program` with `args`.
    pub fn new(program: impl Into<PathBuf>, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            fixed_addresses: false,
        }
    }

    /// The same, with one more environment variable.
    pub fn with_env(&self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        let mut launcher = self.clone();
        launcher.env.push((name.into(), value.into()));
        launcher
    }

    /// The same, with the same addresses in every child, if the system allows that.
    pub fn with_fixed_addresses(&self) -> Self {
        Self { fixed_addresses: true, ..self.clone() }
    }

    /// The same, started by a tool such as valgrind, which gets `args` and then our command.
    pub fn under(
        &self,
        tool: impl Into<PathBuf>,
        args: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        let mut launcher = Self { env: self.env.clone(), ..Self::new(tool, args) };
        launcher.args.push(self.program.clone().into());
        launcher.args.extend_from_slice(&self.args);
        launcher
    }

    /// Starts a child. It ends when the [`Child`] is dropped or the calling thread ends.
    pub fn spawn(&self, limits: Limits) -> io::Result<Child> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(POLL))?;
        let (page, log) = (memory_file()?, memory_file()?);
        let status = StatusPage::map(&page)?;
        let mut command = Command::new(&self.program);
        command.envs(preloads_without_allocators().map(|list| ("LD_PRELOAD", list)));
        command.args(&self.args).envs(self.env.iter().cloned()).env("RUST_BACKTRACE", "0");
        command.stdin(OwnedFd::from(theirs)).stdout(log.try_clone()?).stderr(page);
        // In a group of its own, Ctrl-C does not reach it and look like a crash.
        command.process_group(0);
        let fixed_addresses = self.fixed_addresses;
        let before_exec = move || {
            let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: plain system calls with valid arguments.
            unsafe {
                libc::setrlimit(libc::RLIMIT_CORE, &no_core);
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                if fixed_addresses {
                    libc::personality(libc::ADDR_NO_RANDOMIZE as _);
                }
            }
            Ok(())
        };
        // SAFETY: the closure takes no lock and does not allocate.
        let process =
            unsafe { command.pre_exec(before_exec) }.spawn().map_err(|e| match e.kind() {
                ErrorKind::WouldBlock => {
                    io::Error::other(format!("{e}; raise {}", thread_limits()))
                }
                _ => e,
            })?;
        Ok(Child { process, exit: None, socket: BufReader::new(ours), status, log, limits })
    }
}

/// A running child.
pub struct Child {
    process: process::Child,
    exit: Option<ExitStatus>,
    socket: BufReader<UnixStream>,
    status: StatusPage,
    log: File,
    limits: Limits,
}

impl Child {
    /// Sends a question and waits for the answer.
    pub fn ask<A: DeserializeOwned>(&mut self, question: &impl Serialize) -> Result<A, Failure> {
        self.ask_until(question, &AtomicBool::new(false))
    }

    /// The same, but it gives up with [`Failure::Interrupted`] once `stop` is set.
    pub fn ask_until<A: DeserializeOwned>(
        &mut self,
        question: &impl Serialize,
        stop: &AtomicBool,
    ) -> Result<A, Failure> {
        let mut answer = self.exchange(question, stop);
        if let Some(limit) = self.status.was_refused_memory().then(memory_limit).flatten()
            && !interrupted()
        {
            let why =
                format!("ran out of memory under {limit}{}; raise that limit", self.status.step());
            answer = Err(Failure::Machine(why));
        }
        if answer.is_err() {
            self.end();
        }
        answer
    }

    fn exchange<A: DeserializeOwned>(
        &mut self,
        question: &impl Serialize,
        stop: &AtomicBool,
    ) -> Result<A, Failure> {
        let mut line = serde_json::to_vec(question).map_err(garbled)?;
        line.push(b'\n');
        if self.socket.get_ref().write_all(&line).is_err() {
            return Err(self.crash());
        }
        line.clear();
        // Counting polls, not reading a clock, keeps a suspended machine from looking like a hang.
        let mut stalled = Duration::ZERO;
        while !interrupted() && !stop.load(Relaxed) {
            match self.socket.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => {
                    return serde_json::from_slice(&line).map_err(garbled);
                }
                Err(e) if e.kind() == ErrorKind::WouldBlock => {}
                _ => return Err(self.crash()),
            }
            stalled = if self.status.has_advanced() { Duration::ZERO } else { stalled + POLL };
            if stalled >= self.limits.stall {
                return Err(Failure::Hung(format!(
                    "made no progress for {stalled:?}{}",
                    self.status.step()
                )));
            }
            if self.log.metadata().is_ok_and(|log| log.blocks() * 512 > MOST_LOG_BYTES) {
                let _ = self.log.set_len(0);
            }
            if self.resident_bytes().is_some_and(|bytes| bytes > self.limits.memory) {
                let cap = self.limits.memory >> 20;
                return Err(Failure::OutOfMemory(format!(
                    "took more than {cap} MiB{}",
                    self.status.step()
                )));
            }
        }
        Err(Failure::Interrupted)
    }

    fn resident_bytes(&self) -> Option<u64> {
        let process = procfs::process::Process::new(self.process.id() as i32).ok()?;
        Some(process.stat().ok()?.rss_bytes().get())
    }

    fn crash(&mut self) -> Failure {
        let exit = self.end();
        if let Some(cause) = exit.and_then(outside_cause) {
            return Failure::Machine(format!("was ended{} by {cause}", self.status.step()));
        }
        let how = exit.map_or("an unknown status".into(), |exit| exit.to_string());
        Failure::Crashed(format!("ended with {how}{}{}", self.status.step(), last_words(&self.log)))
    }

    /// Ends the child and whatever it forked.
    fn end(&mut self) -> Option<ExitStatus> {
        if self.exit.is_none() {
            // SAFETY: a plain system call. The child is not yet reaped, so its id is still its own.
            unsafe { libc::killpg(self.process.id() as libc::pid_t, libc::SIGKILL) };
            self.exit = self.process.wait().ok();
        }
        self.exit
    }
}

fn garbled(error: serde_json::Error) -> Failure {
    Failure::Crashed(format!("a message between the processes was garbled: {error}"))
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}
