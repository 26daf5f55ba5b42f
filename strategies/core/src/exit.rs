//! Learning that a thread exits, through a pthread key. A Rust thread-local destructor would
//! allocate, and could run before others that still use the tables.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// The values under the exit key: which round of key destructors this is.
const FIRST_ROUND: usize = 1;
const SECOND_ROUND: usize = 2;

/// Whether the calling thread's exit will now be noticed.
pub(crate) fn hook() -> bool {
    arm(FIRST_ROUND)
}

fn arm(round: usize) -> bool {
    // SAFETY: the key is valid and never deleted.
    exit_key().is_some_and(
        |key| unsafe { libc::pthread_setspecific(key, ptr::without_provenance(round)) } == 0,
    )
}

/// `None` if the process has used up its keys. Each exiting thread then strands two small blocks.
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

extern "C" fn on_exit(round: *mut c_void) {
    // Other keys' destructors may still want this thread's slots, so wait a round for them.
    if round.addr() == FIRST_ROUND && arm(SECOND_ROUND) {
        return;
    }
    crate::local::leave();
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        // glibc sets a thread's first 32 keys without calling `malloc`, so ours is made early.
        exit_key();
        // Exiting threads call `on_exit`, so a library that holds this code must outlive `dlclose`.
        // SAFETY: the name is used only if `dladdr` filled it in, and nothing new is loaded.
        #[cfg(not(target_feature = "crt-static"))]
        unsafe {
            let mut library = std::mem::zeroed::<libc::Dl_info>();
            if libc::dladdr(on_exit as *const c_void, &mut library) != 0
                && libc::dlopen(
                    library.dli_fname,
                    libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
                )
                .is_null()
            {
                // It is the program itself. Leave no error behind for the next `dlerror`.
                libc::dlerror();
            }
        }
    }
    on_load
};
