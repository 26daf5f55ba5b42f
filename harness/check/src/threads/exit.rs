//! Code that runs while a thread is exiting.

use super::spawn::on_new_thread;
use crate::finding::{Finding, Outcome};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::{fmt, io, iter, ptr};

/// How often glibc goes through the key destructors of an exiting thread, at most.
pub(crate) const DESTRUCTOR_ROUNDS: usize = 4;

/// A pthread key whose destructor runs after every other in each round, as they run in the order of
/// their keys. It takes every free key for a moment, to get the highest.
pub(crate) fn last_key(
    destructor: unsafe extern "C" fn(*mut c_void),
) -> io::Result<libc::pthread_key_t> {
    let create = || {
        let mut key = 0;
        // SAFETY: a plain call.
        (unsafe { libc::pthread_key_create(&mut key, Some(destructor)) } == 0).then_some(key)
    };
    let mut keys = Vec::from_iter(iter::from_fn(create));
    let last = keys.pop().ok_or_else(|| io::Error::other("no pthread key is free"));
    for key in keys {
        // SAFETY: it was made just now, and never used.
        unsafe { libc::pthread_key_delete(key) };
    }
    last
}

/// The stages of a thread's exit, in the order that they run.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    /// After the destructors of every `thread_local` that the table has.
    ThreadLocal,
    /// After the table's pthread key destructors in this round, counted from 1.
    Key(usize),
}

impl Stage {
    pub(crate) const ALL: [Self; 3] = [Self::ThreadLocal, Self::Key(1), Self::Key(2)];
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThreadLocal => f.write_str("a thread-local destructor"),
            Self::Key(round) => write!(f, "round {round} of the pthread key destructors"),
        }
    }
}

struct LateWork<'a> {
    work: &'a mut (dyn FnMut() + Send),
    key: libc::pthread_key_t,
    rounds: usize,
}

struct Last(Cell<*mut c_void>);

impl Drop for Last {
    fn drop(&mut self) {
        // SAFETY: `at_exit` set it, and is waiting for this thread.
        unsafe { run_late_work(self.0.get()) }
    }
}

thread_local!(static LAST: Last = const { Last(Cell::new(ptr::null_mut())) });

unsafe extern "C" fn run_late_work(pointer: *mut c_void) {
    // SAFETY: it is the late in `at_exit`, which only this thread uses until it is gone.
    unsafe {
        let late = &mut *pointer.cast::<LateWork>();
        late.rounds -= 1;
        match late.rounds {
            0 => (late.work)(),
            _ => drop(libc::pthread_setspecific(late.key, pointer)),
        }
    }
}

/// On a new thread, runs `alive`, and then `dying` at `stage` of its exit.
pub(crate) fn at_exit(
    stage: Stage,
    alive: impl FnOnce() -> Outcome + Send,
    mut dying: impl FnMut() -> Outcome + Send,
) -> Outcome {
    static KEY: OnceLock<Outcome<libc::pthread_key_t>> = OnceLock::new();
    let key = KEY.get_or_init(|| Ok(last_key(run_late_work)?)).clone()?;
    let mut outcome = Err(Finding::Unjudged(format!("this system never reached {stage}")));
    let mut late = LateWork { work: &mut || outcome = dying(), key, rounds: 1 };
    let shared = &mut late;
    on_new_thread(move || {
        let Stage::Key(rounds) = stage else {
            // Thread-local destructors run in reverse, so ours must be registered first.
            LAST.with(|last| last.0.set(ptr::from_mut(shared).cast()));
            return alive();
        };
        alive()?;
        shared.rounds = rounds;
        // SAFETY: the key is never deleted, and `late` outlives the thread.
        match unsafe { libc::pthread_setspecific(key, ptr::from_mut(shared).cast()) } {
            0 => Ok(()),
            error => Err(io::Error::from_raw_os_error(error).into()),
        }
    })?;
    outcome.map_err(|finding| finding.when(format_args!("in {stage}")))
}
