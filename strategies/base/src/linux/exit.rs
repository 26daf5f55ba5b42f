//! Learning that a thread exits, or that the process has forked.
//!
//! An exit is noticed through a pthread key. A Rust thread-local destructor would allocate, and could run
//! before others that still use the tables.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// The values under the exit key, which say what its destructor is to do.
const WAIT_A_ROUND: usize = 1;
const CALL_BACK: usize = 2;

static FORKS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static CALLBACK: Cell<Option<fn()>> = const { Cell::new(None) };
    static CALLED: Cell<bool> = const { Cell::new(false) };
}

/// How often this process and its ancestors have forked. It tells a child from its parent without a
/// system call.
#[inline]
pub fn forks() -> u32 {
    FORKS.load(Relaxed)
}

/// Has `callback` called once when this thread exits: after its Rust and C++ thread-local destructors,
/// and after the first round of its pthread key destructors.
pub(crate) fn call_at_exit(callback: fn()) {
    CALLBACK.with(|cell| cell.set(Some(callback)));
    // A request after the callback has run comes from a late destructor, with no round left to wait for.
    arm(if CALLED.with(Cell::get) { CALL_BACK } else { WAIT_A_ROUND });
}

fn arm(action: usize) -> bool {
    // SAFETY: the key is valid and never deleted.
    exit_key()
        .is_some_and(|key| unsafe { libc::pthread_setspecific(key, action as *const c_void) } == 0)
}

/// `None` if the process has used up its keys. Exits then go unnoticed, and areas are not reused.
fn exit_key() -> Option<libc::pthread_key_t> {
    const NONE: usize = usize::MAX;
    static KEY: AtomicUsize = AtomicUsize::new(NONE);
    if KEY.load(Acquire) == NONE {
        let mut key = 0;
        // SAFETY: plain calls; the key that is deleted lost the race and was never shared.
        unsafe {
            if libc::pthread_key_create(&mut key, Some(on_exit)) != 0 {
                return None;
            }
            if KEY.compare_exchange(NONE, key as usize, AcqRel, Acquire).is_err() {
                libc::pthread_key_delete(key);
            }
        }
    }
    Some(KEY.load(Acquire) as libc::pthread_key_t)
}

extern "C" fn on_exit(action: *mut c_void) {
    // Other keys' destructors may still want this thread's slots, so wait a round for them.
    if action as usize == WAIT_A_ROUND && arm(CALL_BACK) {
        return;
    }
    CALLED.with(|called| called.set(true));
    if let Some(callback) = CALLBACK.with(Cell::get) {
        // Before Rust 1.81, a panic that left this function was undefined behaviour.
        std::panic::catch_unwind(callback).unwrap_or_else(|_| std::process::abort());
    }
}

#[used]
#[link_section = ".init_array"]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn count_fork() {
        FORKS.fetch_add(1, Relaxed);
    }

    extern "C" fn on_load() {
        // glibc sets a thread's first 32 keys without calling `malloc`, so ours is made early.
        exit_key();
        // SAFETY: the handler does nothing that a forked child may not.
        unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
        #[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
        stay_loaded();
    }
    on_load
};

/// Exiting threads call `on_exit`, so a library that holds this code must outlive `dlclose`.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
fn stay_loaded() {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: the name is used only if `dladdr` filled it in, and nothing new is loaded.
    unsafe {
        let mut library = std::mem::zeroed::<libc::Dl_info>();
        if libc::dladdr(on_exit as *const c_void, &mut library) != 0
            && libc::dlopen(library.dli_fname, flags).is_null()
        {
            // It is the program itself. Leave no error behind for the next `dlerror`.
            libc::dlerror();
        }
    }
}
