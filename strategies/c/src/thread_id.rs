//! The calling thread's id, in thread-local storage of the initial-exec model.
//!
//! A shared library normally reaches thread-locals through a call, which under `dlopen` may call
//! `malloc` the first time: slow, and unsafe in a signal handler. One initial-exec variable makes the
//! loader set up all of the library's storage as each thread starts. Stable Rust cannot ask for that
//! model, hence the assembly. Other processors get the normal model.

pub(crate) use model::{cached, remember};

#[cfg(target_arch = "x86_64")]
mod model {
    use std::arch::{asm, global_asm};
    use tidstore::Id;

    global_asm!(
        ".pushsection .tdata.tidstore_thread_id, \"awT\", @progbits",
        ".globl tidstore_thread_id",
        ".hidden tidstore_thread_id",
        ".balign 8",
        "tidstore_thread_id: .quad -1",
        ".popsection",
    );

    /// `Id::MAX` until it is remembered.
    #[inline(always)]
    pub(crate) fn cached() -> Id {
        let id;
        // SAFETY: it reads this thread's copy of the variable above.
        unsafe {
            asm!(
                "mov {id}, qword ptr [rip + tidstore_thread_id@GOTTPOFF]",
                "mov {id}, qword ptr fs:[{id}]",
                id = out(reg) id,
                options(nostack, preserves_flags, readonly),
            );
        }
        id
    }

    pub(crate) fn remember(id: Id) {
        // SAFETY: it writes this thread's copy, in one instruction.
        unsafe {
            asm!(
                "mov {offset}, qword ptr [rip + tidstore_thread_id@GOTTPOFF]",
                "mov qword ptr fs:[{offset}], {id}",
                offset = out(reg) _,
                id = in(reg) id,
                options(nostack, preserves_flags),
            );
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod model {
    pub(crate) use tidstore::thread::id as cached;

    pub(crate) fn remember(_: tidstore::Id) {}
}
