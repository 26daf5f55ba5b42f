//! Translates one run of instructions, up to its first unconditional jump, call or return.

use super::cache::{Cache, Stub};
use super::libraries::{self, Native};
use super::site::{Exit, site};
use super::stubs::detach;
use iced_x86::{
    Code, Decoder, DecoderOptions, Encoder, FlowControl, Instruction, InstructionInfoFactory,
    MemoryOperand, Mnemonic, OpAccess, OpKind, Register,
};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::{mem, slice};

const MOST_INSTRUCTIONS: usize = 64;
const LONGEST_INSTRUCTION: usize = 15;
/// More than any one instruction grows to.
const LONGEST_TRANSLATION: usize = 160;

const RED_ZONE: i64 = 128;
/// How far below the thread's stack pointer the stubs' frame ends: the red zone and two registers.
const FRAME: i64 = RED_ZONE + 16;
/// `push rdi; push rsi`
const SAVE_ARGUMENTS: [u8; 2] = [0x57, 0x56];
/// `pop rsi; pop rdi; lea rsp, [rsp + 128]`
const LEAVE_FRAME: [u8; 10] = [0x5e, 0x5f, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0];
const RET: u8 = 0xc3;
const NOP: u8 = 0x90;
const JMP_REL32: u8 = 0xe9;
const UD2: [u8; 2] = [0x0f, 0x0b];

/// All its buffers are made in advance, as a thread may need a translation while it holds the
/// allocator's lock.
pub(super) struct Translator {
    encoder: Encoder,
    analyser: InstructionInfoFactory,
    code: Vec<u8>,
    origins: Vec<[usize; 2]>,
    c_library: Vec<Range<usize>>,
    natives: Vec<(usize, Native)>,
}

impl Translator {
    pub(super) fn new() -> Self {
        let (mut encoder, mut analyser) = (Encoder::new(64), InstructionInfoFactory::new());
        // `vzeroall` uses the most registers. Decoding and encoding it also builds iced's tables.
        let widest = Decoder::new(64, &[0xc5, 0xfc, 0x77], DecoderOptions::NONE).decode();
        let _ = analyser.info(&widest);
        encoder.encode(&widest, 0).expect("it is a valid instruction");
        drop(encoder.take_buffer());
        Self {
            encoder,
            analyser,
            code: Vec::with_capacity((MOST_INSTRUCTIONS + 1) * LONGEST_TRANSLATION),
            origins: Vec::with_capacity(MOST_INSTRUCTIONS),
            c_library: libraries::c_library(),
            natives: libraries::native_functions(),
        }
    }

    /// Adds the block that starts at `original` to the cache. `None` if the cache is full.
    pub(super) fn translate(&mut self, cache: &Cache, original: usize) -> Option<()> {
        self.code.clear();
        self.origins.clear();
        let native = self.natives.iter().find(|(address, _)| *address == original).copied();
        let in_c_library = self.c_library.iter().any(|code| code.contains(&original));
        let mut block =
            Block { translator: self, cache, original, start: cache.next_block(), in_c_library };
        block.bytes(&LEAVE_FRAME);
        if original == detach as extern "C" fn() as usize {
            block.bytes(&[RET]);
        } else if let Some((_, native)) = native {
            block.exit(Exit::Call, original as u64, native as u64, 0);
            block.ret();
        } else {
            block.instructions();
        }
        cache.add(original, &self.code, &self.origins)
    }
}

struct Block<'a> {
    translator: &'a mut Translator,
    cache: &'a Cache,
    original: usize,
    start: usize,
    in_c_library: bool,
}

fn at(base: Register, displacement: i64) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, displacement)
}

fn slot(slot: &AtomicUsize) -> MemoryOperand {
    at(Register::RIP, slot.as_ptr().addr() as i64)
}

/// The memory operand of `instruction`, for use when the stack pointer is `lowered` by so much.
fn operand(instruction: &Instruction, lowered: i64) -> MemoryOperand {
    let base = instruction.memory_base();
    let shift = if base == Register::RSP { lowered } else { 0 };
    MemoryOperand::new(
        base,
        instruction.memory_index(),
        instruction.memory_index_scale(),
        (instruction.memory_displacement64() as i64).wrapping_add(shift),
        instruction.memory_displ_size().max(1),
        false,
        instruction.segment_prefix(),
    )
}

impl Block<'_> {
    fn here(&self) -> usize {
        self.start + self.translator.code.len()
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.translator.code.extend_from_slice(bytes);
    }

    fn emit<E>(&mut self, instruction: Result<Instruction, E>) {
        let (here, before) = (self.here() as u64, self.translator.code.len());
        let Translator { encoder, code, .. } = &mut *self.translator;
        encoder.set_buffer(mem::take(code));
        let encoded =
            instruction.is_ok_and(|instruction| encoder.encode(&instruction, here).is_ok());
        *code = encoder.take_buffer();
        if !encoded {
            code.truncate(before);
            self.exit(Exit::Unsupported, self.original as u64, 0, 0);
        }
    }

    fn load(&mut self, register: Register, value: u64) {
        self.emit(Instruction::with2(Code::Mov_r64_imm64, register, value));
    }

    /// Builds the stubs' frame as if the stack pointer were `moved` by so much.
    fn enter_frame(&mut self, moved: i64) {
        self.emit(Instruction::with2(
            Code::Lea_r64_m,
            Register::RSP,
            at(Register::RSP, moved - RED_ZONE),
        ));
        self.bytes(&SAVE_ARGUMENTS);
    }

    fn call_stub(&mut self, stub: Stub, site: u64) {
        self.load(Register::RSI, site);
        self.emit(Instruction::with1(Code::Call_rm64, slot(self.cache.stub_slot(stub))));
        self.bytes(&LEAVE_FRAME);
    }

    fn exit(&mut self, exit: Exit, instruction: u64, argument: u64, bytes: usize) {
        self.enter_frame(0);
        self.load(Register::RDI, argument);
        self.call_stub(Stub::Exit, site(exit, instruction, bytes, false, self.in_c_library));
    }

    fn look_up(&mut self) {
        self.emit(Instruction::with1(Code::Jmp_rm64, slot(self.cache.stub_slot(Stub::Lookup))));
    }

    fn jump(&mut self, target: u64) {
        let own = (target as usize == self.original).then_some(self.start);
        if let Some(block) = own.or_else(|| self.cache.find(target as usize)) {
            let inside = (block + LEAVE_FRAME.len()) as u64;
            return self.emit(Instruction::with_branch(Code::Jmp_rel32_64, inside));
        }
        self.enter_frame(0);
        self.load(Register::RDI, target);
        self.look_up();
    }

    fn ret(&mut self) {
        self.enter_frame(8);
        self.emit(Instruction::with2(
            Code::Mov_r64_rm64,
            Register::RDI,
            at(Register::RSP, FRAME - 8),
        ));
        self.look_up();
    }

    /// A call, or a jump whose target is in a register or in memory.
    fn transfer(&mut self, instruction: &Instruction, is_call: bool) {
        let pushed = if is_call { 8 } else { 0 };
        self.enter_frame(-pushed);
        let read = |from| Instruction::with2(Code::Mov_r64_rm64, Register::RDI, from);
        match instruction.op0_kind() {
            OpKind::Register => {
                self.emit(Instruction::with2(
                    Code::Mov_r64_rm64,
                    Register::RDI,
                    instruction.op0_register(),
                ));
            }
            OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
                self.load(Register::RDI, instruction.ip_rel_memory_address());
                self.emit(read(at(Register::RDI, 0)));
            }
            OpKind::Memory => self.emit(read(operand(instruction, FRAME + pushed))),
            _ => self.load(Register::RDI, instruction.near_branch_target()),
        }
        if is_call {
            self.load(Register::RSI, instruction.next_ip());
            self.emit(Instruction::with2(
                Code::Mov_rm64_r64,
                at(Register::RSP, FRAME),
                Register::RSI,
            ));
        }
        self.look_up();
    }

    /// The branch skips a jump to the next instruction, and lands on the way out of the block.
    fn branch(&mut self, mut instruction: Instruction) {
        const SKIPPED: usize = 8;
        let (target, way_out) = (instruction.near_branch_target(), self.here() + SKIPPED);
        instruction.as_short_branch();
        instruction.set_near_branch64(way_out as u64);
        self.emit(Ok::<_, ()>(instruction));
        while self.here() < way_out - 5 {
            self.bytes(&[NOP]);
        }
        self.bytes(&[JMP_REL32, 0, 0, 0, 0]);
        let (field, from) = (self.translator.code.len() - 4, self.here());
        self.jump(target);
        let distance = (self.here() - from) as u32;
        self.translator.code[field..][..4].copy_from_slice(&distance.to_le_bytes());
    }

    /// Reports the instruction's explicit memory operand, unless it is on the stack.
    fn report_access(&mut self, instruction: &Instruction) {
        let is_memory = |&operand: &u32| instruction.op_kind(operand) == OpKind::Memory;
        let Some(index) = (0..instruction.op_count()).find(is_memory) else { return };
        let access = self.translator.analyser.info(instruction).op_access(index);
        let base = instruction.memory_base();
        if matches!(access, OpAccess::None | OpAccess::NoMemAccess)
            || base == Register::RSP
            || instruction.is_vsib()
            || instruction.memory_index().is_gpr8()
        {
            return;
        }
        self.enter_frame(0);
        if instruction.is_ip_rel_memory_operand() {
            self.load(Register::RDI, instruction.ip_rel_memory_address());
        } else {
            self.emit(Instruction::with2(
                Code::Lea_r64_m,
                Register::RDI,
                operand(instruction, FRAME),
            ));
        }
        let is_thread_local = instruction.memory_segment() == Register::FS;
        let bytes = if is_thread_local { 0 } else { instruction.memory_size().size() };
        let writes = !matches!(access, OpAccess::Read | OpAccess::CondRead);
        self.call_stub(
            Stub::Access,
            site(Exit::Access, instruction.ip(), bytes, writes, self.in_c_library),
        );
    }

    /// The copy may be too far from the original's data for a 32-bit offset, so it borrows a register.
    fn relocate(&mut self, mut instruction: Instruction) {
        let used = self.translator.analyser.info(&instruction).used_registers();
        let is_free =
            |free: &Register| used.iter().all(|used| used.register().full_register() != *free);
        let free =
            [Register::RSI, Register::RDI, Register::RDX, Register::RCX].into_iter().find(is_free);
        let (borrowed, spill) = (free.unwrap_or(Register::R11), slot(self.cache.spill_slot()));
        self.emit(Instruction::with2(Code::Mov_rm64_r64, spill, borrowed));
        self.load(borrowed, instruction.ip_rel_memory_address());
        instruction.set_memory_base(borrowed);
        instruction.set_memory_displacement64(0);
        instruction.set_memory_displ_size(0);
        self.emit(Ok::<_, ()>(instruction));
        self.emit(Instruction::with2(Code::Mov_r64_rm64, borrowed, spill));
    }

    fn instructions(&mut self) {
        // SAFETY: the thread is about to run this code, and the decoder reads no further than the
        // instructions that it returns. If the address is bad, the crash is the one that was due.
        let code = unsafe {
            slice::from_raw_parts(
                self.original as *const u8,
                MOST_INSTRUCTIONS * LONGEST_INSTRUCTION,
            )
        };
        let mut decoder = Decoder::with_ip(64, code, self.original as u64, DecoderOptions::NONE);
        for _ in 0..MOST_INSTRUCTIONS {
            let (from, instruction) = (decoder.position(), decoder.decode());
            let origin = [self.here(), instruction.ip() as usize];
            self.translator.origins.push(origin);
            if !self.instruction(instruction, &code[from..decoder.position()]) {
                return;
            }
        }
        self.jump(decoder.ip());
    }

    /// Says whether the next instruction can follow this one.
    fn instruction(&mut self, instruction: Instruction, bytes: &[u8]) -> bool {
        self.report_access(&instruction);
        let ip = instruction.ip();
        match (instruction.flow_control(), instruction.code()) {
            (_, Code::Syscall) => self.exit(Exit::Syscall, ip, 0, 0),
            // Spinning is noticed by its accesses, and should not be slow to make them.
            (_, Code::Pause) => {}
            (FlowControl::ConditionalBranch, _) => self.branch(instruction),
            (FlowControl::Next, _) if instruction.is_ip_rel_memory_operand() => {
                self.relocate(instruction)
            }
            (FlowControl::Next, _) => {
                use Mnemonic::{Movsb, Movsd, Movsq, Movsw, Stosb, Stosd, Stosq, Stosw};
                let copies = matches!(instruction.mnemonic(), Movsb | Movsw | Movsd | Movsq);
                let fills = matches!(instruction.mnemonic(), Stosb | Stosw | Stosd | Stosq);
                if instruction.is_string_instruction()
                    && instruction.has_rep_prefix()
                    && (copies || fills)
                {
                    self.exit(Exit::Copy, ip, copies.into(), instruction.memory_size().size());
                }
                self.bytes(bytes);
            }
            (flow, code) => {
                match (flow, code) {
                    (FlowControl::UnconditionalBranch, _) => {
                        self.jump(instruction.near_branch_target())
                    }
                    (_, Code::Jmp_rm64) => self.transfer(&instruction, false),
                    (_, Code::Call_rel32_64 | Code::Call_rm64) => self.transfer(&instruction, true),
                    (_, Code::Retnq) => self.ret(),
                    (_, Code::Ud2 | Code::Ud1_r32_rm32 | Code::Int3) => self.bytes(&UD2),
                    _ => self.exit(Exit::Unsupported, ip, 0, 0),
                }
                return false;
            }
        }
        true
    }
}
