//! The device, its memory and its heap limit.

use crate::{INVALID_VALUE, handle, planted};
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const NAME: &CStr = c"HIP stand-in (not a GPU)";
const MEMORY: usize = 64 << 30;
const MALLOC_HEAP_SIZE: u32 = 2;

pub(crate) static HEAP_LIMIT: AtomicUsize = AtomicUsize::new(8 << 20);

/// The only thing that tidbench allocates.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Tally {
    pub count: u64,
    pub digest: u64,
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(_: u32) -> *const c_char {
    c"hipErrorStandIn".as_ptr()
}

export! {
    fn hipGetDeviceCount(count: *mut i32) { *count = 1 }
    fn hipDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal }
    fn hipSetDevice(_: i32) {}

    fn hipRuntimeGetVersion(version: *mut i32) {
        *version = if planted("old") { 70_051_831 } else { 70_125_424 };
    }

    fn hipDeviceGetName(name: *mut c_char, room: i32, _: i32) {
        name.copy_from(NAME.as_ptr(), (NAME.count_bytes() + 1).min(room as usize));
    }

    fn hipDeviceSetLimit(limit: u32, bytes: usize) {
        if limit != MALLOC_HEAP_SIZE {
            return INVALID_VALUE;
        }
        HEAP_LIMIT.store(bytes, Relaxed);
    }

    fn hipDeviceGetLimit(bytes: *mut usize, _: u32) { *bytes = MEMORY }

    fn hipMalloc(out: *mut *mut Tally, bytes: usize) {
        if bytes != size_of::<Tally>() {
            return INVALID_VALUE;
        }
        // Fresh device memory is not zeroed.
        *out = handle(Tally { count: u64::MAX, digest: u64::MAX });
    }

    fn hipFree(tally: *mut Tally) { drop(Box::from_raw(tally)) }
}
