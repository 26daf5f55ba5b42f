//! Stops the calling thread at chosen instructions, with x86-64's trap flag and breakpoints.

use libc::{REG_EFL, REG_RAX, REG_RIP, REG_RSP, c_int, c_void, siginfo_t, ucontext_t};
use std::arch::asm;
use std::sync::Once;
use std::{mem, ptr};

const TRAP_FLAG: i64 = 1 << 8;
const BREAKPOINT: u8 = 0xcc;
const PAGE: usize = 4096;

/// An instruction that a breakpoint can be put on.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) address: usize,
    byte: u8,
}

impl Site {
    /// `None` if its page cannot be made writable.
    ///
    /// # Safety
    ///
    /// An instruction starts at `address`, and no breakpoint is planted.
    pub(super) unsafe fn new(address: usize) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: the page holds code, which stays executable.
        unsafe {
            let writable =
                libc::mprotect((address & !(PAGE - 1)) as *mut c_void, PAGE, access) == 0;
            writable.then(|| Self { address, byte: *(address as *const u8) })
        }
    }
}

/// A thread that is about to run the instruction at `ip`.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub(super) ip: usize,
    pub(super) sp: usize,
    pub(super) ax: i64,
}

pub(super) enum Resume {
    Step,
    /// Runs at full speed to any of the sites, which must not change until then.
    Until(*const [Site]),
    ToTheEnd,
}

type Driver<'a> = dyn FnMut(Stop) -> Resume + 'a;

// A breakpoint may lie in any function that the table shares with us. So the code that runs while
// some are planted calls none, even in an unoptimised build: hence bare statics and pointers.
static mut DRIVEN_THREAD: usize = 0;
static mut DRIVER: Option<*mut Driver> = None;
static mut PLANTED: *const [Site] = &[];

#[inline(always)]
fn this_thread() -> usize {
    let thread;
    // SAFETY: the ABI keeps the thread's own address there.
    unsafe { asm!("mov {}, fs:0", out(reg) thread, options(nostack, readonly, preserves_flags)) };
    thread
}

/// Puts breakpoints on the planted sites, or their own bytes back.
#[inline(always)]
unsafe fn patch(breakpoints: bool) {
    // SAFETY: only the driven thread comes here, and a site is writable code.
    unsafe {
        let mut sites = &*PLANTED;
        while let [site, rest @ ..] = sites {
            let byte = if breakpoints { BREAKPOINT } else { site.byte };
            asm!("mov byte ptr [{}], {}", in(reg) site.address, in(reg_byte) byte, options(nostack));
            sites = rest;
        }
        if !breakpoints {
            PLANTED = &[];
        }
    }
}

unsafe extern "C" fn on_trap(_signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives valid pointers. The statics are the driven thread's, which is either
    // here or, with the driver set, inside `drive`.
    unsafe {
        let registers = &mut (*(context as *mut ucontext_t)).uc_mcontext.gregs;
        registers[REG_EFL as usize] &= !TRAP_FLAG;
        if (*info).si_code == libc::SI_KERNEL {
            registers[REG_RIP as usize] -= 1;
        }
        // Any other thread tries the instruction again until the breakpoint is gone.
        if this_thread() != DRIVEN_THREAD {
            return;
        }
        patch(false);
        let Some(driver) = DRIVER else { return };
        let [ip, sp] = [REG_RIP, REG_RSP].map(|register| registers[register as usize] as usize);
        let errno = *libc::__errno_location();
        let resume = (*driver)(Stop { ip, sp, ax: registers[REG_RAX as usize] });
        *libc::__errno_location() = errno;
        match resume {
            Resume::Step => registers[REG_EFL as usize] |= TRAP_FLAG,
            Resume::Until(sites) => {
                PLANTED = sites;
                patch(true);
            }
            Resume::ToTheEnd => {}
        }
    }
}

/// Runs `work`, calling `driver` from a signal handler at each stop. The first stop is at `first`, or
/// else at once. Only one thread in a process may use this.
pub(super) fn drive(first: Option<&Site>, driver: &mut Driver, work: &mut dyn FnMut()) {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| super::crash::handle(libc::SIGTRAP, 0, on_trap));
    // SAFETY: the driver and the site outlive their time in the statics. The empty blocks keep the
    // compiler from moving or dropping writes that only the handler reads.
    unsafe {
        DRIVEN_THREAD = this_thread();
        DRIVER = Some(mem::transmute::<*mut Driver, *mut Driver<'static>>(driver));
        if let Some(site) = first {
            PLANTED = ptr::slice_from_raw_parts(site, 1);
            patch(true);
        } else {
            asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG);
        }
        work();
        DRIVER = None;
        asm!("");
        patch(false);
    }
}
