//! Makes misuse of `malloc`'s memory show every time, not by luck.

use crate::glibc::{self, __libc_free};
use libc::c_void;
use std::cell::Cell;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::AcqRel, Ordering::Relaxed};
use std::{ptr, slice};

/// What freed memory is filled with: not null, and not an address.
pub const FREED: u8 = 0xa5;
/// What new memory, and the guard after it, is filled with.
pub const UNWRITTEN: u8 = 0xcd;

/// Bytes after each block, which an index just past the end reads.
const GUARD: usize = 64;
/// Larger blocks are left alone, as filling a sparse one would make all of it resident.
const LARGEST_FILLED: usize = 4 << 20;
/// Larger requests fail, whatever the kernel's overcommit setting.
pub(crate) const LARGEST_GRANTED: usize = 1 << 36;
/// Past either limit, freed blocks are still poisoned but may be reused.
const MOST_HELD_BYTES: usize = 64 << 20;
const MOST_HELD_BLOCKS: usize = 1 << 17;

static HELD: [AtomicPtr<c_void>; MOST_HELD_BLOCKS] = [const { AtomicPtr::new(ptr::null_mut()) }; _];
static HELD_BLOCKS: AtomicUsize = AtomicUsize::new(0);
static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);

/// One thread's use of the allocator under quarantine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Calls to `malloc`, `free` and their kin, none of which a signal handler may make.
    pub calls: u64,
    /// Bytes asked of them or of `mmap`.
    pub bytes: u64,
    /// The thread is inside such a call, as its signal handler may find.
    pub inside: bool,
}

thread_local! {
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity { calls: 0, bytes: 0, inside: false }) };
}

/// The calling thread's use of the allocator so far. Safe in a signal handler.
pub fn activity() -> Activity {
    ACTIVITY.get()
}

pub(crate) fn note_bytes(bytes: usize) {
    let before = activity();
    ACTIVITY.set(Activity { bytes: before.bytes.wrapping_add(bytes as u64), ..before });
}

fn as_a_call<R>(work: impl FnOnce() -> R) -> R {
    let before = activity();
    ACTIVITY.set(Activity { calls: before.calls + 1, inside: true, ..before });
    let result = std::hint::black_box(work)();
    ACTIVITY.set(Activity { inside: before.inside, ..activity() });
    result
}

/// # Safety
///
/// `block` is live, and nobody else uses it.
unsafe fn contents<'a>(block: *mut c_void) -> &'a mut [u8] {
    // SAFETY: as the caller promises.
    unsafe { slice::from_raw_parts_mut(block.cast(), glibc::usable_size(block)) }
}

pub(crate) fn is_too_large(bytes: usize) -> bool {
    bytes > LARGEST_FILLED
}

/// Asks `real` for `bytes` and a guard. All but the first `zeroed` bytes are marked as unwritten.
pub(crate) fn allocate(
    bytes: usize,
    zeroed: usize,
    real: impl FnOnce(usize) -> *mut c_void,
) -> *mut c_void {
    note_bytes(bytes);
    as_a_call(|| {
        let block = real(if bytes > LARGEST_GRANTED { usize::MAX } else { bytes + GUARD });
        if !block.is_null() {
            // SAFETY: it is new.
            let contents = unsafe { contents(block) };
            contents[if is_too_large(bytes) { bytes } else { zeroed }..].fill(UNWRITTEN);
        }
        block
    })
}

/// Poisons `block`, and keeps it from being reused.
///
/// # Safety
///
/// As for `free`, and `block` is not null.
pub(crate) unsafe fn hold(block: *mut c_void) {
    // SAFETY: the block is ours now. One that is freed twice is still allocated, as it is held.
    as_a_call(|| unsafe {
        let contents = contents(block);
        if is_too_large(contents.len()) {
            return __libc_free(block);
        }
        if is_poison(contents) && held().iter().any(|held| held.load(Relaxed) == block) {
            let complaint = c"free() of a block that was already freed\n";
            libc::write(libc::STDERR_FILENO, complaint.as_ptr().cast(), complaint.count_bytes());
            libc::abort();
        }
        contents.fill(FREED);
        let has_room = HELD_BYTES.fetch_add(contents.len(), Relaxed) < MOST_HELD_BYTES;
        match has_room.then(|| HELD.get(HELD_BLOCKS.fetch_add(1, Relaxed))).flatten() {
            Some(place) => drop(place.swap(block, AcqRel)),
            None => __libc_free(block),
        }
    })
}

fn held() -> &'static [AtomicPtr<c_void>] {
    &HELD[..HELD_BLOCKS.load(Relaxed).min(MOST_HELD_BLOCKS)]
}

/// The size of `block`, if it is the last that was freed and quarantine is holding it back.
pub fn is_last_held(block: usize) -> Option<usize> {
    let last = held().last()?.load(Relaxed);
    // SAFETY: a held block is still allocated.
    (block != 0 && last.addr() == block).then(|| unsafe { glibc::usable_size(last) })
}

fn is_poison(bytes: &[u8]) -> bool {
    // Comparing with itself, shifted, makes it one `memcmp`.
    bytes.first() == Some(&FREED) && bytes[1..] == bytes[..bytes.len() - 1]
}

/// A write that reached a block after it was freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteAfterFree {
    /// The first byte of the block that changed.
    pub offset: usize,
}

/// Really frees the blocks that quarantine has held back, and says whether one was written to.
pub fn release_quarantined() -> Result<(), WriteAfterFree> {
    let mut found = Ok(());
    let blocks = held().iter().map(|place| place.swap(ptr::null_mut(), AcqRel));
    for block in blocks.filter(|block| !block.is_null()) {
        // SAFETY: the exchange made the held block ours.
        unsafe {
            let contents = contents(block);
            if !is_poison(contents) {
                let offset = contents.iter().take_while(|&&byte| byte == FREED).count();
                found = Err(WriteAfterFree { offset });
            }
            __libc_free(block);
        }
    }
    HELD_BLOCKS.store(0, Relaxed);
    HELD_BYTES.store(0, Relaxed);
    found
}
