//! Code that runs while a thread is exiting.

use super::on_new_thread;
use crate::finding::{Finding, Outcome};
use std::cell::Cell;
use std::ffi::c_void;
use std::{fmt, io, ptr};

/// When, in the order in which a thread gets there.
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

struct Farewell<'a> {
    work: &'a mut (dyn FnMut() + Send),
    key: libc::pthread_key_t,
    rounds: usize,
}

struct Last(Cell<*mut c_void>);

impl Drop for Last {
    fn drop(&mut self) {
        // SAFETY: `at_exit` set it, and is waiting for this thread.
        unsafe { bid_farewell(self.0.get()) }
    }
}

thread_local!(static LAST: Last = const { Last(Cell::new(ptr::null_mut())) });

unsafe extern "C" fn bid_farewell(pointer: *mut c_void) {
    // SAFETY: it is the farewell in `at_exit`, which only this thread uses until it is gone.
    unsafe {
        let farewell = &mut *pointer.cast::<Farewell>();
        farewell.rounds -= 1;
        match farewell.rounds {
            0 => (farewell.work)(),
            _ => drop(libc::pthread_setspecific(farewell.key, pointer)),
        }
    }
}

/// On a new thread, runs `alive`, and then `dying` at `stage` of its exit.
pub(crate) fn at_exit(
    stage: Stage,
    alive: impl FnOnce() -> Outcome + Send,
    mut dying: impl FnMut() -> Outcome + Send,
) -> Outcome {
    let mut outcome = Err(Finding::Unjudged(format!("this system never reached {stage}")));
    let mut farewell = Farewell { work: &mut || outcome = dying(), key: 0, rounds: 1 };
    let shared = &mut farewell;
    on_new_thread(move || {
        let Stage::Key(rounds) = stage else {
            // Thread-local destructors run in reverse, so ours must be registered first.
            LAST.with(|last| last.0.set(ptr::from_mut(shared).cast()));
            return alive();
        };
        // Key destructors run in the order of their keys, so ours must be made last.
        alive()?;
        shared.rounds = rounds;
        // SAFETY: the farewell outlives the thread. The key is kept, so that later ones are higher.
        let error = unsafe {
            match libc::pthread_key_create(&mut shared.key, Some(bid_farewell)) {
                0 => libc::pthread_setspecific(shared.key, ptr::from_mut(shared).cast()),
                error => error,
            }
        };
        if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error).into()) }
    })?;
    outcome.map_err(|finding| finding.when(format_args!("in {stage}")))
}
