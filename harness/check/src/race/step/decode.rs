//! The little of x86-64's encoding that tracing needs.

use super::trap::Stop;

pub(super) enum Instruction {
    /// It may repeat or jump; sooner or later it goes on to one of these addresses.
    Branch([usize; 2]),
    /// It touches nothing that another thread can see.
    Private,
    /// After it the thread may have blocked the trap signal, and a trap would kill the process.
    MasksSignals,
    Other,
}

/// Opcodes with a ModRM byte, for arithmetic and moves: private if both operands are registers.
fn takes_operands(opcode: u8) -> bool {
    matches!(opcode, 0x00..=0x3f if opcode & 0b100 == 0)
        || matches!(
            opcode,
            0x63 | 0x69 | 0x6b | 0x80
                ..=0x8b | 0xc0 | 0xc1 | 0xc7 | 0xd1 | 0xd3 | 0xf6 | 0xf7 | 0xff
        )
}

pub(super) fn decode(stop: Stop) -> Instruction {
    // SAFETY: the thread is about to run this code, and each byte is read only once those before it
    // show that the instruction is that long.
    let byte = |at: usize| unsafe { *(at as *const u8) };
    let repeats = byte(stop.ip) == 0xf3;
    let at = stop.ip + usize::from(repeats);
    let at = at + usize::from(matches!(byte(at), 0x40..=0x4f));
    let branch =
        |next: usize, by: i32| Instruction::Branch([next, next.wrapping_add_signed(by as isize)]);
    let private_if =
        |registers_only| if registers_only { Instruction::Private } else { Instruction::Other };
    let on_registers = |modrm| private_if(byte(modrm) >= 0xc0);
    match byte(at) {
        // movs, stos
        0xa4 | 0xa5 | 0xaa | 0xab if repeats => branch(at + 1, 0),
        // glibc jumps over the `lock` prefix, into the middle of the next instruction.
        0x70..=0x7f if byte(at + 1) == 1 => branch(at + 2, 0),
        0x70..=0x7f => branch(at + 2, (byte(at + 1) as i8).into()),
        // push, pop, lea, nop, mov of a constant, ret, call, jmp
        0x50..=0x5f | 0x8d | 0x90 | 0xb8..=0xbf | 0xc3 | 0xe8 | 0xe9 | 0xeb => Instruction::Private,
        0x0f => match byte(at + 1) {
            0x05 if stop.ax == libc::SYS_rt_sigprocmask => Instruction::MasksSignals,
            0x80..=0x8f => branch(at + 6, i32::from_le_bytes([2, 3, 4, 5].map(|n| byte(at + n)))),
            // endbr64, nop
            0x1e | 0x1f => Instruction::Private,
            // cmov, xorps, set, imul, movzx, bit scans
            0x40..=0x4f | 0x57 | 0x90..=0x9f | 0xaf | 0xb6 | 0xb7 | 0xbc | 0xbd => {
                on_registers(at + 2)
            }
            _ => Instruction::Other,
        },
        opcode if takes_operands(opcode) => on_registers(at + 1),
        _ => Instruction::Other,
    }
}

/// Where the thread will return to, if the one instruction between two stops was a call.
pub(super) fn return_address(before: Stop, after: Stop) -> Option<usize> {
    const CALL_BYTES: std::ops::RangeInclusive<usize> = 2..=8;
    if after.sp != before.sp.wrapping_sub(size_of::<usize>()) {
        return None;
    }
    // SAFETY: the thread has just pushed this word.
    let pushed = unsafe { *(after.sp as *const usize) };
    let is_next = |address: usize| CALL_BYTES.contains(&address.wrapping_sub(before.ip));
    (is_next(pushed) && !is_next(after.ip) && after.ip != before.ip + 1).then_some(pushed)
}
