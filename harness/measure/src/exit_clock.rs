//! Timing a thread up to the end of its destructors, which is where tables let go of it.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// glibc runs the pthread key destructors in at most this many rounds, after the thread-local ones.
const ROUNDS: usize = 4;

static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: a plain call.
    assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(on_exit)) }, 0, "no key is left");
    key
});

thread_local!(static RUNNING: Cell<Option<(Instant, *const AtomicU64)>> = const { Cell::new(None) });

/// Adds to `total` the nanoseconds from now until the calling thread's last round of destructors.
///
/// # Safety
///
/// `total` outlives the calling thread.
pub(crate) unsafe fn add_time_until_exit(total: &AtomicU64) {
    wait_for_round(1);
    RUNNING.set(Some((Instant::now(), total)));
}

fn wait_for_round(round: usize) {
    // SAFETY: the key is never deleted.
    unsafe { libc::pthread_setspecific(*KEY, ptr::without_provenance(round)) };
}

extern "C" fn on_exit(round: *mut c_void) {
    if round.addr() < ROUNDS {
        wait_for_round(round.addr() + 1);
    } else if let Some((start, total)) = RUNNING.get() {
        // SAFETY: the caller of `add_time_until_exit` promised that it is still there.
        unsafe { &*total }.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
    }
}
