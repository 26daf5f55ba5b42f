//! The two words with which translated code describes what it is about to do.

/// Why translated code calls a stub.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Access,
    Syscall,
    Call,
    Copy,
    Unsupported,
    Untranslated,
}

const BYTES_SHIFT: u32 = 48;
const WRITES: u64 = 1 << 56;
const IN_C_LIBRARY: u64 = 1 << 57;
pub(super) const EXIT_SHIFT: u32 = 60;

/// One access to memory, as the log holds it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Access {
    pub(crate) address: usize,
    /// The instruction's address in the low 48 bits, and the rest of the description above them.
    site: u64,
}

/// The second word of an [`Access`], which is known when the instruction is translated.
pub(super) fn site(
    exit: Exit,
    instruction: u64,
    bytes: usize,
    writes: bool,
    in_c_library: bool,
) -> u64 {
    let flags = if writes { WRITES } else { 0 } | if in_c_library { IN_C_LIBRARY } else { 0 };
    instruction
        | (bytes.min(u8::MAX.into()) as u64) << BYTES_SHIFT
        | flags
        | (exit as u64) << EXIT_SHIFT
}

impl Access {
    pub(crate) fn instruction(self) -> usize {
        (self.site & ((1 << BYTES_SHIFT) - 1)) as usize
    }

    /// 0 for an access to the thread's own thread-local storage, which no other thread shares.
    pub(crate) fn bytes(self) -> usize {
        usize::from((self.site >> BYTES_SHIFT) as u8)
    }

    pub(crate) fn writes(self) -> bool {
        self.site & WRITES != 0
    }

    /// Threads are never preempted there, so that none is stopped with one of glibc's own locks.
    pub(crate) fn is_in_c_library(self) -> bool {
        self.site & IN_C_LIBRARY != 0
    }

    pub(super) fn exit(self) -> Exit {
        use Exit::{Access, Call, Copy, Syscall, Unsupported, Untranslated};
        [Access, Syscall, Call, Copy, Unsupported, Untranslated][(self.site >> EXIT_SHIFT) as usize]
    }
}
