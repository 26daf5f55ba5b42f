//! Passing this process's signals on to the command, once each.

use super::signals::{self, Signals};
use super::witness::Witness;
use libc::pid_t;
use std::os::unix::thread::JoinHandleExt;
use std::thread::{self, JoinHandle};
use std::{io, process};

/// A thread that passes signals on until this is dropped.
pub(super) struct Relay(Option<JoinHandle<()>>);

impl Relay {
    /// Every thread must have the relayed signals blocked.
    pub(super) fn start(command: pid_t) -> io::Result<Self> {
        let mut witness = Witness::start()?;
        let relay = move || {
            loop {
                let (signal, sender) = Signals::relayed().wait();
                if sender == process::id() as pid_t {
                    return;
                }
                // SAFETY: these take and return integers.
                let in_group = unsafe { libc::getpgid(command) == libc::getpgrp() };
                let has_it = witness.saw(signal) && in_group;
                // A signal from the command was meant for its parent, not for itself.
                if !has_it && sender != command {
                    signals::send(command, signal);
                }
            }
        };
        Ok(Self(Some(thread::Builder::new().spawn(relay)?)))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            // Any signal from this process ends the thread; this one is harmless if it strays.
            // SAFETY: the thread has not been joined, so its handle is valid.
            unsafe { libc::pthread_kill(thread.as_pthread_t() as libc::pthread_t, libc::SIGURG) };
            let _ = thread.join();
        }
    }
}
