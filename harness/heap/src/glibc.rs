//! glibc's own allocator, which the wrappers stand in front of.

use libc::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{mem, ptr};

unsafe extern "C" {
    pub(crate) safe fn __libc_malloc(bytes: usize) -> *mut c_void;
    pub(crate) safe fn __libc_calloc(count: usize, size: usize) -> *mut c_void;
    pub(crate) safe fn __libc_memalign(align: usize, bytes: usize) -> *mut c_void;
    pub(crate) fn __libc_realloc(block: *mut c_void, bytes: usize) -> *mut c_void;
    pub(crate) fn __libc_free(block: *mut c_void);
}

/// glibc's `malloc_usable_size`, which it exports under no second name. The first call looks it up and
/// may allocate, so [`prepare`] makes that call before any wrapper needs to.
///
/// # Safety
///
/// `block` is null or live.
pub(crate) unsafe fn usable_size(block: *mut c_void) -> usize {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    // SAFETY: the name is a C string, and glibc defines that function with this type.
    unsafe {
        if REAL.load(Relaxed).is_null() {
            REAL.store(libc::dlsym(libc::RTLD_NEXT, c"malloc_usable_size".as_ptr()), Relaxed);
        }
        mem::transmute::<*mut c_void, unsafe extern "C" fn(*mut c_void) -> usize>(
            REAL.load(Relaxed),
        )(block)
    }
}

pub(crate) fn prepare() {
    // SAFETY: null is allowed.
    unsafe { usable_size(ptr::null_mut()) };
}
