//! System calls that may fail without harm. A signal handler must leave `errno` as it was.

/// Runs `call`, and returns the error number if its result is not 0.
pub(super) fn attempt<R: Into<i64>>(call: impl FnOnce() -> R) -> Result<(), libc::c_int> {
    // SAFETY: it only gives the address of this thread's `errno`.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: that address is valid, and no other thread uses it.
    let before = unsafe { *errno };
    let has_failed = call().into() != 0;
    // SAFETY: as above.
    let error = unsafe { errno.replace(before) };
    if has_failed {
        Err(error)
    } else {
        Ok(())
    }
}
