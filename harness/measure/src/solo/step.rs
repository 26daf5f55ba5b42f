//! Following the calling thread instruction by instruction, with x86-64's trap flag.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};
use libc::{REG_EFL, REG_RIP, c_int, c_void, siginfo_t, ucontext_t};
use std::arch::asm;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr, slice};
use xxhash_rust::xxh3::Xxh3;

const TRAP_FLAG: i64 = 1 << 8;
/// This many cover a small table's whole round, and the start of a large one's. A step costs microseconds.
const MOST_HASHED: usize = 100_000;
/// The rest is room for the C library, so that it does not move the point where the digest ends.
const MOST_STEPS: usize = 3 * MOST_HASHED;
const LONGEST_INSTRUCTION: usize = 15;

/// Only the handler locks it while the flag is set.
static ADDRESSES: Mutex<Vec<u64>> = Mutex::new(Vec::new());
static STEPS_LEFT: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" fn on_step(_signal: c_int, _info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives a valid context.
    let registers = unsafe { &mut (*context.cast::<ucontext_t>()).uc_mcontext.gregs };
    tidbench_child::progress();
    match (
        STEPS_LEFT.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)),
        ADDRESSES.try_lock(),
    ) {
        // The room was reserved, so this does not allocate.
        (Ok(_), Ok(mut addresses)) => addresses.push(registers[REG_RIP as usize] as u64),
        _ => registers[REG_EFL as usize] &= !TRAP_FLAG,
    }
}

/// Runs `work`. Gives a digest of the instructions that it executed outside the C library, and the
/// number that it executed inside.
pub(super) fn through(work: &mut dyn FnMut()) -> Option<(u64, u64)> {
    *ADDRESSES.lock().ok()? = Vec::with_capacity(MOST_STEPS);
    STEPS_LEFT.store(MOST_STEPS, SeqCst);
    // SAFETY: zeros are an empty action, the handler has the form that `SA_SIGINFO` calls, and it
    // clears the flag again.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_step as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGTRAP, &action, ptr::null_mut());
        asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG);
    }
    work();
    STEPS_LEFT.store(0, SeqCst);

    let maps = procfs::process::Process::myself().ok()?.maps().ok()?;
    let mapping_of = |address: u64| -> Option<Range<u64>> {
        maps.iter().map(|map| map.address.0..map.address.1).find(|map| map.contains(&address))
    };
    let libc = mapping_of(libc::getpid as *const () as u64)?;
    let (mut digest, mut in_libc) = (Xxh3::new(), 0);
    let mut hashed = 0;
    for &address in ADDRESSES.lock().ok()?.iter() {
        if hashed == MOST_HASHED {
            break;
        } else if libc.contains(&address) {
            in_libc += 1;
        } else {
            let length = LONGEST_INSTRUCTION.min((mapping_of(address)?.end - address) as usize);
            // SAFETY: these bytes lie in one mapping of code.
            let bytes = unsafe { slice::from_raw_parts(address as *const u8, length) };
            hashed += 1;
            hash(&Decoder::new(64, bytes, DecoderOptions::NONE).decode(), &mut digest);
        }
    }
    Some((digest.finish(), in_libc))
}

/// Hashes what the instruction does, without the distances that the linker fills in.
fn hash(instruction: &Instruction, digest: &mut impl Hasher) {
    (instruction.mnemonic(), instruction.has_lock_prefix()).hash(digest);
    for operand in 0..instruction.op_count() {
        match instruction.op_kind(operand) {
            OpKind::Register => instruction.op_register(operand).hash(digest),
            OpKind::Memory
                if instruction.is_ip_rel_memory_operand()
                    || instruction.segment_prefix() == Register::FS => {}
            OpKind::Memory => {
                let (base, index) = (instruction.memory_base(), instruction.memory_index());
                (
                    base,
                    index,
                    instruction.memory_index_scale(),
                    instruction.memory_displacement64(),
                )
                    .hash(digest);
            }
            _ => instruction.try_immediate(operand).ok().hash(digest),
        }
    }
}
