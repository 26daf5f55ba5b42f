//! The assembly that translated code calls.
//!
//! Before it calls or jumps to a stub, translated code steps over the 128-byte red zone and pushes
//! `rdi` and `rsi`, which then carry the stub's arguments. Every stub preserves all other registers
//! and the flags. Every block begins by undoing those pushes.

use super::cache::{Cache, HASH_FACTOR, Stub};
use super::site::{Access, EXIT_SHIFT, Exit};
use std::arch::{asm, global_asm};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A thread's general registers, as the exit stub lays them out on the stack.
#[repr(C)]
pub(crate) struct Registers {
    /// The original address of the instruction that is next.
    pub(crate) rip: usize,
    r15_to_r11: [usize; 5],
    r10: usize,
    r9: usize,
    r8: usize,
    rbp_and_rbx: [usize; 2],
    rdx: usize,
    pub(super) rcx: usize,
    /// The number of a system call, and then its result or a function's.
    pub(crate) rax: usize,
    flags_and_return_address: [usize; 2],
    pub(super) rsi: usize,
    pub(crate) rdi: usize,
}

impl Registers {
    pub(crate) fn syscall_arguments(&self) -> [usize; 6] {
        [self.rdi, self.rsi, self.rdx, self.r10, self.r8, self.r9]
    }

    /// Makes the system call that the thread was about to make.
    pub(crate) fn make_syscall(&mut self) {
        // SAFETY: it is the translated code's own call, with its own arguments.
        unsafe {
            asm!("syscall", inout("rax") self.rax, in("rdi") self.rdi, in("rsi") self.rsi,
                in("rdx") self.rdx, in("r10") self.r10, in("r8") self.r8, in("r9") self.r9,
                out("rcx") _, out("r11") _, options(nostack));
        }
    }

    /// Calls the function that the thread was about to enter.
    ///
    /// # Safety
    ///
    /// `function` is that function, and takes at most six arguments, all integers or pointers.
    pub(crate) unsafe fn call(&mut self, function: usize) {
        type Function = extern "C" fn(usize, usize, usize, usize, usize, usize) -> usize;
        // SAFETY: as the caller promises.
        let function = unsafe { std::mem::transmute::<usize, Function>(function) };
        self.rax = function(self.rdi, self.rsi, self.rdx, self.rcx, self.r8, self.r9);
    }
}

static CACHE: AtomicUsize = AtomicUsize::new(0);
static ON_EXIT: AtomicUsize = AtomicUsize::new(0);
static CURSOR: AtomicPtr<Access> = AtomicPtr::new(std::ptr::null_mut());
static COUNTDOWN: AtomicU64 = AtomicU64::new(0);

/// Has translated code log its next `count` accesses from `cursor` on, and then call the handler.
///
/// # Safety
///
/// There is room for that many.
pub(crate) unsafe fn log_to(cursor: *mut Access, count: u64) {
    CURSOR.store(cursor, Relaxed);
    COUNTDOWN.store(count, Relaxed);
}

/// Where the next access will be logged.
pub(crate) fn log_cursor() -> *mut Access {
    CURSOR.load(Relaxed)
}

pub(super) fn connect(cache: &Cache, on_exit: extern "C" fn(Access, &mut Registers) -> usize) {
    CACHE.store(cache.base(), Relaxed);
    ON_EXIT.store(on_exit as usize, Relaxed);
    let stubs: [(Stub, unsafe extern "C" fn()); 3] = [
        (Stub::Access, tidbench_access),
        (Stub::Lookup, tidbench_lookup),
        (Stub::Exit, tidbench_exit),
    ];
    for (stub, code) in stubs {
        cache.stub_slot(stub).store(code as usize, Relaxed);
    }
}

unsafe extern "C" {
    fn tidbench_access();
    fn tidbench_lookup();
    fn tidbench_exit();
    /// Returns into translated code.
    ///
    /// # Safety
    ///
    /// The translator is installed, [`log_to`] has been called, and no other thread is running
    /// translated code.
    #[link_name = "tidbench_attach"]
    pub(crate) fn attach();
    /// Returns into the original code.
    #[link_name = "tidbench_detach"]
    pub(crate) safe fn detach();
}

global_asm!(
    r"
    .globl tidbench_access, tidbench_lookup, tidbench_exit, tidbench_attach, tidbench_detach
    .hidden tidbench_access, tidbench_lookup, tidbench_exit, tidbench_attach, tidbench_detach
    .p2align 6
// Logs the access that rdi and rsi describe. `lea` and `jrcxz` leave the flags alone.
tidbench_access:
    push rcx
    mov rcx, [rip + {countdown}]
    jrcxz 2f
    lea rcx, [rcx - 1]
    mov [rip + {countdown}], rcx
    mov rcx, [rip + {cursor}]
    mov [rcx], rdi
    mov [rcx + 8], rsi
    lea rcx, [rcx + 16]
    mov [rip + {cursor}], rcx
    pop rcx
    ret
2:  pop rcx
    jmp tidbench_exit

// The translator knows this function by its address, and gives it a real `ret`.
tidbench_detach:
    ret

tidbench_attach:
    lea rsp, [rsp - 120]
    push rdi
    push rsi
    mov rdi, [rsp + 136]

// Jumps to the block for the address in rdi, which is translated first if it is missing.
tidbench_lookup:
    push rax
    push rcx
    push rdx
    lahf
    seto al
    mov rdx, [rip + {cache}]
    imul ecx, edi, {hash_factor}
    shr ecx, 16
3:  mov esi, [rdx + rcx * 4]
    test esi, esi
    jz 4f
    inc cx
    cmp rdi, [rdx + rsi - 8]
    jne 3b
    lea rdi, [rdx + rsi]
    add al, 127
    sahf
    pop rdx
    pop rcx
    pop rax
    jmp rdi
4:  mov rsi, rdi
    shl rsi, 16
    shr rsi, 16
    movabs rcx, {untranslated}
    or rsi, rcx
    add al, 127
    sahf
    pop rdx
    pop rcx
    pop rax
    call tidbench_exit
    jmp tidbench_lookup

// Saves every register and calls Rust. To an unwinder, its caller is the original instruction.
    .type tidbench_exit, @function
tidbench_exit:
    .cfi_startproc
    .cfi_signal_frame
    .cfi_undefined rip
    pushfq
    .irp register, rax, rcx, rdx, rbx, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    push \register
    .endr
    mov rax, rsi
    shl rax, 16
    shr rax, 16
    push rax
    mov rbx, rsp
    .cfi_def_cfa rbx, 272
    .cfi_offset rip, -272
    .cfi_offset r15, -264
    .cfi_offset r14, -256
    .cfi_offset r13, -248
    .cfi_offset r12, -240
    .cfi_offset rbp, -200
    .cfi_offset rbx, -192
    sub rsp, {vector_bytes}
    and rsp, -64
    xor edx, edx
    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    mov [rsp + \offset], rdx
    .endr
    mov eax, {vector_state}
    xsave64 [rsp]
    cld
    mov rdx, rbx
    call [rip + {on_exit}]
    mov rdi, rax
    xor edx, edx
    mov eax, {vector_state}
    xrstor64 [rsp]
    lea rsp, [rbx + 8]
    .cfi_undefined rip
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rbx, rdx, rcx, rax
    pop \register
    .endr
    popfq
    ret
    .cfi_endproc
    .size tidbench_exit, . - tidbench_exit
    ",
    countdown = sym COUNTDOWN,
    cursor = sym CURSOR,
    cache = sym CACHE,
    on_exit = sym ON_EXIT,
    hash_factor = const HASH_FACTOR,
    untranslated = const (Exit::Untranslated as u64) << EXIT_SHIFT,
    // x87, SSE, AVX and AVX-512, which take 2,688 bytes in XSAVE's standard format.
    vector_state = const 0xe7,
    vector_bytes = const 2688,
);
