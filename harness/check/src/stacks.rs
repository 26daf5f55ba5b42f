//! Writes backtraces from a child, even one that is crashing, to a file that its parent reads.
//!
//! A backtrace is a line `stack LABEL`, and then a line `OFFSET FILE` for each frame. Writing one does
//! not allocate. `symbols` turns them into functions and source lines.

use libc::{c_int, c_void, siginfo_t};
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::{fmt, mem, ptr};
use tidbench_heap::{FREED, UNWRITTEN};

/// The labels of backtraces that show a failure. Any other is the number of an event in a schedule.
pub(crate) const CRASHED: &str = "It crashed";
pub(crate) const HUNG: &str = "A thread is stuck";
pub(crate) const MISUSE: &str = "Freed memory was used";

const MOST_FRAMES: usize = 32;
/// The most threads of a hung process that are asked where they are.
const MOST_THREADS: usize = 8;
/// A bad access this close to the stack pointer is one past the stack's end.
const NEAR_THE_STACK: u64 = 64 << 10;
/// No table has a use for this signal, and a process that has no handler for it ignores it.
const WHERE_ARE_YOU: c_int = libc::SIGWINCH;

static FILE: OnceLock<File> = OnceLock::new();

/// From now on backtraces go to `path`, and a crash writes one.
pub(crate) fn start(path: &Path) -> io::Result<()> {
    let file = File::options().read(true).append(true).open(path)?;
    // The unwinder binds its symbols on first use, which takes more stack than a signal handler has.
    record(format_args!(""));
    FILE.get_or_init(|| file);
    for signal in
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP]
    {
        handle(signal, libc::SA_RESETHAND | libc::SA_ONSTACK);
    }
    handle(WHERE_ARE_YOU, libc::SA_RESTART);
    Ok(())
}

fn handle(signal: c_int, flags: c_int) {
    // SAFETY: zeros are an empty action, and the handler has the form that `SA_SIGINFO` calls.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as unsafe extern "C" fn(_, _, _) as usize;
        action.sa_flags = libc::SA_SIGINFO | flags;
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives a valid context, which only this handler uses.
    let machine = unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    let (registers, stack, next) = {
        // The unwinder reads the context, and knows only the original code.
        let next = machine.gregs[libc::REG_RIP as usize];
        machine.gregs[libc::REG_RIP as usize] =
            crate::translate::original_address(next as usize) as i64;
        (machine.gregs.map(|word| word as u64), machine.gregs[libc::REG_RSP as usize] as u64, next)
    };
    #[cfg(target_arch = "aarch64")]
    let (registers, stack) = (machine.regs, machine.sp);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let (registers, stack, _) = ([0_u64; 0], 0_u64, machine);

    if signal == WHERE_ARE_YOU {
        record(format_args!("{HUNG}"));
        #[cfg(target_arch = "x86_64")]
        {
            machine.gregs[libc::REG_RIP as usize] = next;
        }
        return;
    }
    // An offset from a poisoned pointer changes only its low bytes.
    let holds = |poison| {
        signal != libc::SIGABRT
            && registers.iter().any(|word| word.to_be_bytes()[..4] == [poison; 4])
    };
    // SAFETY: the kernel gives a valid description, and that of a SIGSEGV has an address.
    let fault = (signal == libc::SIGSEGV).then(|| unsafe { (*info).si_addr() }.addr() as u64);
    let hint = match (holds(FREED), holds(UNWRITTEN)) {
        _ if fault.is_some_and(|fault| fault.abs_diff(stack) < NEAR_THE_STACK) => {
            "the stack overflowed\n"
        }
        (true, _) => "a register holds a word from freed memory\n",
        (_, true) => "a register holds a word from uninitialised memory\n",
        _ => "",
    };
    let _ = rustix::io::write(io::stderr(), hint.as_bytes());
    record(format_args!("{CRASHED}"));
    // SAFETY: a plain call. The handler has been reset, so the signal now ends the process.
    unsafe {
        libc::syscall(
            libc::SYS_tgkill,
            libc::getpid(),
            rustix::thread::gettid().as_raw_pid(),
            signal,
        )
    };
}

fn write_line(line: fmt::Arguments) {
    let mut buffer = Cursor::new([0; 512]);
    if let (Some(mut file), Ok(())) = (FILE.get(), writeln!(buffer, "{line}")) {
        let _ = file.write(&buffer.get_ref()[..buffer.position() as usize]);
    }
}

fn write_frame(address: usize) {
    // SAFETY: `dladdr` takes any address, and on success names a file with a C string.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        if libc::dladdr(address as *const c_void, &mut info) != 0 {
            let file = CStr::from_ptr(info.dli_fname).to_str().unwrap_or_default();
            write_line(format_args!("{:x} {file}", address - info.dli_fbase.addr()));
        }
    }
}

unsafe extern "C" {
    fn _Unwind_Backtrace(
        each: extern "C" fn(*mut c_void, &mut Frames) -> c_int,
        frames: &mut Frames,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, is_exact: &mut c_int) -> usize;
}

#[repr(C)]
struct Frames {
    left: usize,
}

/// Writes the calling thread's backtrace. Each frame is written at once, in case unwinding crashes.
pub(crate) fn record(label: fmt::Arguments) {
    extern "C" fn each(frame: *mut c_void, frames: &mut Frames) -> c_int {
        let mut is_exact = 0;
        // SAFETY: the unwinder gives a valid frame.
        let address = unsafe { _Unwind_GetIPInfo(frame, &mut is_exact) };
        // A return address lies just past its call.
        write_frame(address.wrapping_sub(usize::from(is_exact == 0)));
        frames.left -= 1;
        c_int::from(frames.left == 0)
    }
    write_line(format_args!("stack {label}"));
    // SAFETY: `each` has the form that the unwinder calls.
    unsafe { _Unwind_Backtrace(each, &mut Frames { left: MOST_FRAMES }) };
}

/// Writes a backtrace of one frame.
#[cfg(target_arch = "x86_64")]
pub(crate) fn record_instruction(label: &str, address: usize) {
    write_line(format_args!("stack {label}"));
    write_frame(address);
}

/// Has the newest threads of a process write their backtraces, one after another.
pub(crate) fn record_threads_of(process: libc::pid_t) {
    let tasks = procfs::process::Process::new(process).and_then(|process| process.tasks());
    let threads = Vec::from_iter(tasks.into_iter().flatten().flatten().map(|task| task.tid));
    for thread in threads.into_iter().rev().take(MOST_THREADS) {
        // SAFETY: a plain call. The process is this one, or its child.
        unsafe { libc::syscall(libc::SYS_tgkill, process, thread, WHERE_ARE_YOU) };
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// Removes and returns what has been written.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(crate) fn take() -> String {
    let mut text = String::new();
    if let Some(mut file) = FILE.get() {
        let _ = file
            .rewind()
            .and_then(|()| file.read_to_string(&mut text))
            .and_then(|_| file.set_len(0));
    }
    text
}

/// Runs `call` as if nothing had called it. A backtrace ends there. A C++ exception finds no handler,
/// so the C++ runtime prints its type and text, and aborts where it was thrown.
pub(crate) fn as_outermost<R>(call: impl FnOnce() -> R) -> R {
    extern "C-unwind" fn enter(call: &mut &mut dyn FnMut()) {
        call();
    }
    let (mut call, mut result) = (Some(call), None);
    let mut erased: &mut dyn FnMut() = &mut || result = call.take().map(|call| call());
    outermost(&mut erased, enter);
    result.expect("it was called")
}

type Enter = extern "C-unwind" fn(&mut &mut dyn FnMut());

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
extern "C" fn outermost(_call: &mut &mut dyn FnMut(), _enter: Enter) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        "call rsi",
        "pop rax",
        "ret",
        ".cfi_endproc"
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
extern "C" fn outermost(_call: &mut &mut dyn FnMut(), _enter: Enter) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined x30",
        "stp x29, x30, [sp, -16]!",
        "blr x1",
        "ldp x29, x30, [sp], 16",
        "ret",
        ".cfi_endproc"
    )
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn outermost(call: &mut &mut dyn FnMut(), enter: Enter) {
    enter(call);
}
