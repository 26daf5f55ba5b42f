//! Reaching the calling thread's area without a call.
//!
//! A shared library normally reaches its thread-locals through a call, which under `dlopen` may call
//! `malloc` the first time. That is slow, and unsafe in a signal handler. But if one of its variables
//! uses the initial-exec model, the loader puts all of them at a fixed distance from the thread pointer.
//! Stable Rust cannot ask for that model, hence the assembly. Other processors keep the call.

use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use tidstore_base::thread;

/// How far from its thread pointer every thread keeps the base of its area.
#[derive(Clone, Copy)]
pub(crate) struct BaseDistance(pub(crate) i32);

impl BaseDistance {
    pub(crate) fn measure() -> Self {
        let distance = processor::static_thread_pointer()
            .map_or(0, |pointer| thread::base_address().expose_provenance().wrapping_sub(pointer));
        Self(i32::try_from(distance as isize).expect("static thread-local storage is below 2 GiB"))
    }

    /// The base of the calling thread's area.
    #[inline(always)]
    pub(crate) fn base(self) -> *mut u8 {
        let address = processor::thread_pointer().map_or_else(thread::base_address, |pointer| {
            std::ptr::with_exposed_provenance::<AtomicPtr<u8>>(
                pointer.wrapping_add_signed(self.0 as isize),
            )
        });
        // SAFETY: it is the calling thread's own variable.
        unsafe { &*address }.load(Relaxed)
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod processor {
    use std::arch::{asm, global_asm};

    global_asm!(
        ".pushsection .tbss.tidstore_static_tls, \"awT\", @nobits",
        ".globl tidstore_static_tls",
        ".hidden tidstore_static_tls",
        "tidstore_static_tls: .zero 1",
        ".popsection",
    );

    #[inline(always)]
    pub(super) fn thread_pointer() -> Option<usize> {
        let pointer;
        // SAFETY: it reads the thread pointer, as the processor's ABI says to.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("mov {}, qword ptr fs:[0]", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            asm!("mrs {}, tpidr_el0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
        }
        Some(pointer)
    }

    /// The same, from code that refers to the variable above by the initial-exec model.
    pub(super) fn static_thread_pointer() -> Option<usize> {
        // SAFETY: it reads the variable's offset and ignores it. Only the relocation matters.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("mov {}, qword ptr [rip + tidstore_static_tls@GOTTPOFF]", out(reg) _, options(nostack));
            #[cfg(target_arch = "aarch64")]
            asm!(
                "adrp {0}, :gottprel:tidstore_static_tls",
                "ldr {0}, [{0}, :gottprel_lo12:tidstore_static_tls]",
                out(reg) _,
                options(nostack),
            );
        }
        thread_pointer()
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod processor {
    pub(super) use thread_pointer as static_thread_pointer;

    pub(super) fn thread_pointer() -> Option<usize> {
        None
    }
}
