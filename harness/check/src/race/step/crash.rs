//! Words for where a thread is, and for why it crashed there.

use libc::{REG_RIP, c_int, c_void, siginfo_t, ucontext_t};
use std::ffi::CStr;
use std::io::{Cursor, Write};
use std::{fmt, mem};
use tidbench_heap::{FREED, UNWRITTEN};

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

pub(super) fn handle(signal: c_int, flags: c_int, handler: Handler) {
    // SAFETY: zeros are an empty action, and the handler has the form that `SA_SIGINFO` calls.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | flags;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

/// A code address as a file and an offset, which `addr2line` takes.
pub(super) fn place(address: usize) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        // SAFETY: `dladdr` takes any address, and on success names a file with a C string.
        unsafe {
            let mut info: libc::Dl_info = mem::zeroed();
            if libc::dladdr(address as *const c_void, &mut info) == 0 {
                return write!(f, "{address:#x}");
            }
            let file = CStr::from_ptr(info.dli_fname).to_str().unwrap_or_default();
            let name = file.rsplit('/').next().unwrap_or_default();
            write!(f, "{name}+{:#x}", address - info.dli_fbase.addr())
        }
    })
}

unsafe extern "C" fn on_crash(signal: c_int, _info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives a valid context.
    let registers = unsafe { &(*context.cast::<ucontext_t>()).uc_mcontext.gregs };
    // An offset from a poisoned pointer changes only its low bytes.
    let holds = |poison| registers.iter().any(|word| word.to_be_bytes()[..4] == [poison; 4]);
    let cause = match (holds(FREED), holds(UNWRITTEN)) {
        (true, _) => ", with a word from freed memory in a register",
        (_, true) => ", with a word from uninitialised memory in a register",
        _ => "",
    };
    let mut line = Cursor::new([0; 256]);
    let _ = writeln!(line, "bad access at {}{cause}", place(registers[REG_RIP as usize] as usize));
    // SAFETY: plain calls. The handler has been reset, so the signal now ends the process.
    unsafe {
        libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize);
        libc::raise(signal);
    }
}

/// Has a bad memory access print where it was before it ends the process.
pub(crate) fn explain_crashes() {
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        handle(signal, libc::SA_RESETHAND | libc::SA_ONSTACK, on_crash);
    }
}
