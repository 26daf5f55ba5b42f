//! The memory that holds translated code. Forked processes share it, one at a time.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::{io, mem, ptr};

/// The lookup stub takes a block's first place in the index from the top 16 bits of this multiple.
pub(super) const HASH_FACTOR: u32 = 0x61c8_8647;
const INDEX_SLOTS: usize = 1 << 16;
const MOST_BLOCKS: usize = INDEX_SLOTS * 3 / 4;
const MOST_INSTRUCTIONS: usize = 1 << 19;
const CODE_BYTES: usize = 24 << 20;

/// The stubs that translated code calls, through addresses kept near it.
#[derive(Clone, Copy)]
pub(super) enum Stub {
    Access,
    Lookup,
    Exit,
}

#[repr(C)]
struct Layout {
    /// For each block, its offset in this struct. The eight bytes before it hold its original address.
    index: [AtomicU32; INDEX_SLOTS],
    stubs: [AtomicUsize; 3],
    /// Holds a register that one instruction borrows.
    spill: AtomicUsize,
    fingerprint: AtomicU64,
    blocks: AtomicUsize,
    instructions: AtomicUsize,
    code_bytes: AtomicUsize,
    /// Where each translated instruction starts, and its original address, in rising order.
    origins: [[AtomicUsize; 2]; MOST_INSTRUCTIONS],
    code: [u8; CODE_BYTES],
}

pub(super) struct Cache {
    base: usize,
}

impl Cache {
    pub(super) fn new() -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, which is never unmapped.
        match unsafe { libc::mmap(ptr::null_mut(), size_of::<Layout>(), access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            base => Ok(Self { base: base.expose_provenance() }),
        }
    }

    pub(super) fn base(&self) -> usize {
        self.base
    }

    fn layout(&self) -> &Layout {
        // SAFETY: the mapping is as large as a layout, and zeros are one. `code` is never read
        // through this reference.
        unsafe { &*ptr::with_exposed_provenance(self.base) }
    }

    pub(super) fn stub_slot(&self, stub: Stub) -> &AtomicUsize {
        &self.layout().stubs[stub as usize]
    }

    pub(super) fn spill_slot(&self) -> &AtomicUsize {
        &self.layout().spill
    }

    pub(super) fn keep_only_for(&self, fingerprint: u64) {
        let layout = self.layout();
        if layout.fingerprint.load(Relaxed) != fingerprint {
            layout.index.iter().for_each(|slot| slot.store(0, Relaxed));
            for count in [&layout.blocks, &layout.instructions, &layout.code_bytes] {
                count.store(0, Relaxed);
            }
            layout.fingerprint.store(fingerprint, Release);
        }
    }

    /// Has the next process start afresh.
    pub(super) fn distrust(&self) {
        self.layout().fingerprint.store(0, Relaxed);
    }

    /// Where the next block will start.
    pub(super) fn next_block(&self) -> usize {
        let code = self.base + mem::offset_of!(Layout, code);
        (code + self.layout().code_bytes.load(Relaxed) + size_of::<usize>()).next_multiple_of(16)
    }

    /// The slot of the index that holds the block for `original`, or the empty one where it belongs.
    fn slot(&self, original: usize) -> &AtomicU32 {
        let first = ((original as u32).wrapping_mul(HASH_FACTOR) >> 16) as usize;
        let mut slots = (first..).map(|at| &self.layout().index[at % INDEX_SLOTS]);
        let found = slots.find(|slot| match slot.load(Acquire) as usize {
            0 => true,
            // SAFETY: `add` wrote the word before the block.
            offset => unsafe { *((self.base + offset) as *const usize).sub(1) == original },
        });
        found.expect("the index is never full")
    }

    pub(super) fn find(&self, original: usize) -> Option<usize> {
        let offset = self.slot(original).load(Acquire) as usize;
        (offset != 0).then_some(self.base + offset)
    }

    /// Adds `code`, which was made to run at [`Self::next_block`]. `None` if the cache is full.
    ///
    /// A process that is killed part of the way through leaves the cache usable.
    pub(super) fn add(&self, original: usize, code: &[u8], origins: &[[usize; 2]]) -> Option<()> {
        let (layout, start) = (self.layout(), self.next_block());
        let end = start + code.len() - self.base - mem::offset_of!(Layout, code);
        let known = layout.instructions.load(Relaxed);
        let places = layout.origins.get(known..known + origins.len())?;
        if end > CODE_BYTES || layout.blocks.fetch_add(1, Relaxed) >= MOST_BLOCKS {
            return None;
        }
        // SAFETY: these bytes lie in `code`, and nothing has used them.
        unsafe {
            (start as *mut usize).sub(1).write(original);
            ptr::copy_nonoverlapping(code.as_ptr(), start as *mut u8, code.len());
        }
        layout.code_bytes.store(end, Release);
        for (place, word) in places.as_flattened().iter().zip(origins.as_flattened()) {
            place.store(*word, Relaxed);
        }
        layout.instructions.store(known + origins.len(), Release);
        self.slot(original).store((start - self.base) as u32, Release);
        Some(())
    }

    /// The original address of the instruction whose translation holds `address`.
    pub(super) fn original(&self, address: usize) -> Option<usize> {
        (address.wrapping_sub(self.base) < size_of::<Layout>()).then_some(())?;
        let origins = &self.layout().origins[..self.layout().instructions.load(Acquire)];
        let after = origins.partition_point(|[start, _]| start.load(Relaxed) <= address);
        Some(origins.get(after.checked_sub(1)?)?[1].load(Relaxed))
    }
}
