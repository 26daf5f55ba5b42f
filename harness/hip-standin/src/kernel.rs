//! tidbench's two kernels, on the CPU.

use crate::device::{HEAP_LIMIT, Tally};
use crate::{INVALID_VALUE, planted};
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;

const LARGEST_SLAB_BLOCK: u64 = 3072;

pub(crate) type Kernel = fn(&mut Tally, u64, u64);

fn packet(tally: &mut Tally, index: u64, multiplier: u64) {
    tally.count += 1;
    tally.digest = tally.digest.wrapping_add(index + 1).wrapping_mul(multiplier);
}

fn allocate(tally: &mut Tally, bytes: u64, blocks: u64) {
    if planted("malloc") || (HEAP_LIMIT.load(Relaxed) == 0 && bytes <= LARGEST_SLAB_BLOCK) {
        eprintln!("memory fault in the stand-in's heap");
        std::process::abort();
    }
    tally.count += blocks;
}

/// A kernel with a copy of its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Call(Kernel, [u64; 3]);

impl Call {
    /// # Safety
    /// `arguments` points to three pointers: to a tally's address and to two numbers. The tally
    /// must outlive the call's runs, and be used by one stream.
    pub(crate) unsafe fn new(kernel: *const Kernel, arguments: *const [*const u64; 3]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self(*kernel, (*arguments).map(|argument| *argument)) }
    }

    pub(crate) fn run(self) {
        let Self(kernel, [tally, a, b]) = self;
        // SAFETY: promised to `new`.
        kernel(unsafe { &mut *(tally as *mut Tally) }, a, b);
    }
}

export! {
    fn hipModuleGetFunction(out: *mut *const Kernel, _: usize, name: *const c_char) {
        *out = match CStr::from_ptr(name).to_bytes() {
            b"packet" => const { &(packet as Kernel) },
            b"allocate" => const { &(allocate as Kernel) },
            _ => return INVALID_VALUE,
        };
    }
}
