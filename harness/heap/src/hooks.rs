//! The wrappers round glibc's allocator.

use crate::glibc::{
    self, __libc_calloc, __libc_free, __libc_malloc, __libc_memalign, __libc_realloc,
};
use crate::{misuse, pages};
use libc::{c_int, c_void, off_t};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU64, Ordering::Relaxed};

const METERING: u8 = 1;
const QUARANTINING: u8 = 2;
const REPORTING_REFUSALS: u8 = 4;

static MODE: AtomicU8 = AtomicU8::new(0);
static CALLS: AtomicU64 = AtomicU64::new(0);
static LIVE_BYTES: AtomicI64 = AtomicI64::new(0);

thread_local! {
    static COUNTING: Cell<bool> = const { Cell::new(false) };
    static STACK_LEFT_OUT: Cell<bool> = const { Cell::new(false) };
}

fn mode_has(flag: u8) -> bool {
    MODE.load(Relaxed) & flag != 0
}

pub(crate) fn start_metering() {
    glibc::prepare();
    MODE.fetch_or(METERING, Relaxed);
}

/// If the shell limits memory, tells the parent process from now on of each request that fails.
pub fn report_refusals() {
    if tidbench_child::memory_limit().is_some() {
        MODE.fetch_or(REPORTING_REFUSALS, Relaxed);
    }
}

/// `block`, from a request for `bytes`. Requests that no machine would grant are not reported.
fn reported(block: *mut c_void, bytes: usize) -> *mut c_void {
    let failed = block.is_null() || block == libc::MAP_FAILED;
    let is_reasonable = (1..=misuse::LARGEST_GRANTED).contains(&bytes);
    if failed && is_reasonable && mode_has(REPORTING_REFUSALS) {
        tidbench_child::memory_refused();
    }
    block
}

pub(crate) fn live_bytes() -> i64 {
    LIVE_BYTES.load(Relaxed)
}

/// Calls for memory so far, within [`count`] and under a meter.
pub fn calls() -> u64 {
    CALLS.load(Relaxed)
}

/// Runs `work`, with the calling thread's allocations counted if a meter is running.
pub fn count<R>(work: impl FnOnce() -> R) -> R {
    if mode_has(METERING) && !STACK_LEFT_OUT.replace(true) {
        pages::leave_out_stack();
    }
    with_counting(true, work)
}

/// Within [`count`], runs the harness's own `work` uncounted.
pub fn ignore<R>(work: impl FnOnce() -> R) -> R {
    with_counting(false, work)
}

fn with_counting<R>(counting: bool, work: impl FnOnce() -> R) -> R {
    let before = COUNTING.replace(counting);
    let result = work();
    COUNTING.set(before);
    result
}

/// While this is on, freed memory is poisoned and not reused, new memory and a guard after it hold
/// nonsense, and `realloc` moves. So a use after free, a missing `memset` or an index just past the end
/// reads nonsense every time. Blocks above 4 MiB only get the guard.
pub fn quarantine(on: bool) {
    glibc::prepare();
    match on {
        true => MODE.fetch_or(QUARANTINING, Relaxed),
        false => MODE.fetch_and(!QUARANTINING, Relaxed),
    };
}

/// The end of a counted block: a mark that tells it from other blocks, and the bytes asked for.
type Trailer = [usize; 2];

fn mark(block: *mut c_void) -> usize {
    !block.addr().rotate_left(usize::BITS / 2)
}

/// # Safety
///
/// `block` is a live block, and so at least as large as a trailer.
unsafe fn trailer(block: *mut c_void) -> *mut Trailer {
    // SAFETY: as the caller promises. Usable sizes are whole words.
    unsafe { block.byte_add(glibc::usable_size(block) - size_of::<Trailer>()).cast() }
}

/// Asks `real` for `bytes`, of which it clears the first `zeroed`.
#[inline(always)]
fn allocate(bytes: usize, zeroed: usize, real: impl FnOnce(usize) -> *mut c_void) -> *mut c_void {
    if MODE.load(Relaxed) == 0 { real(bytes) } else { allocate_watched(bytes, zeroed, real) }
}

#[cold]
fn allocate_watched(
    bytes: usize,
    zeroed: usize,
    real: impl FnOnce(usize) -> *mut c_void,
) -> *mut c_void {
    let real = |bytes| reported(real(bytes), bytes);
    let real = |bytes| match mode_has(QUARANTINING) {
        true => misuse::allocate(bytes, zeroed, real),
        false => real(bytes),
    };
    if !(mode_has(METERING) && COUNTING.get()) {
        return real(bytes);
    }
    let block = real(bytes.saturating_add(size_of::<Trailer>()));
    if !block.is_null() {
        CALLS.fetch_add(1, Relaxed);
        LIVE_BYTES.fetch_add(bytes as i64, Relaxed);
        // SAFETY: the block is live, and has room for the trailer after the caller's bytes.
        unsafe { trailer(block).write([mark(block), bytes]) };
    }
    block
}

#[unsafe(no_mangle)]
extern "C" fn malloc(bytes: usize) -> *mut c_void {
    allocate(bytes, 0, |bytes| __libc_malloc(bytes))
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let bytes = count.saturating_mul(size);
    allocate(bytes, bytes, |bytes| __libc_calloc(1, bytes))
}

#[unsafe(no_mangle)]
extern "C" fn memalign(align: usize, bytes: usize) -> *mut c_void {
    allocate(bytes, 0, |bytes| __libc_memalign(align, bytes))
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(align: usize, bytes: usize) -> *mut c_void {
    memalign(align, bytes)
}

fn page_bytes() -> usize {
    // SAFETY: a plain call.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

#[unsafe(no_mangle)]
extern "C" fn valloc(bytes: usize) -> *mut c_void {
    memalign(page_bytes(), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn pvalloc(bytes: usize) -> *mut c_void {
    valloc(bytes.checked_next_multiple_of(page_bytes()).unwrap_or(usize::MAX))
}

/// A counted block has only the bytes that were asked for, so that its user stays off the trailer.
/// Under quarantine a block's guard counts as usable, as nothing is kept there.
#[unsafe(no_mangle)]
unsafe extern "C" fn malloc_usable_size(block: *mut c_void) -> usize {
    // SAFETY: `block` is null or live, as for the real one.
    unsafe {
        match (mode_has(METERING) && !block.is_null()).then(|| trailer(block).read()) {
            Some([found, bytes]) if found == mark(block) => bytes,
            _ => glibc::usable_size(block),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn posix_memalign(
    block: &mut std::mem::MaybeUninit<*mut c_void>,
    align: usize,
    bytes: usize,
) -> c_int {
    if !align.is_power_of_two() || align < size_of::<usize>() {
        return libc::EINVAL;
    }
    if block.write(memalign(align, bytes)).is_null() { libc::ENOMEM } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(old: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: `old` is null or live, as for the real one, and the copy fits both blocks.
    unsafe {
        let real = |bytes| reported(__libc_realloc(old, bytes), bytes);
        if !mode_has(METERING | QUARANTINING) {
            return real(bytes);
        }
        if !mode_has(METERING) && misuse::is_too_large(glibc::usable_size(old)) {
            return misuse::allocate(bytes, bytes, real);
        }
        let new = malloc(bytes);
        if !new.is_null() && !old.is_null() {
            ptr::copy_nonoverlapping(
                old.cast::<u8>(),
                new.cast(),
                bytes.min(glibc::usable_size(old)),
            );
            free(old);
        }
        new
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: `block` is null or live, as for the real one.
    unsafe {
        if mode_has(METERING | QUARANTINING) && !block.is_null() {
            let trailer = trailer(block);
            if (*trailer)[0] == mark(block) {
                LIVE_BYTES.fetch_sub((*trailer)[1] as i64, Relaxed);
                // Volatile, or the compiler drops a store to memory that is about to be freed.
                trailer.write_volatile([0; 2]);
            }
            if mode_has(QUARANTINING) {
                return misuse::hold(block);
            }
        }
        __libc_free(block);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    at: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: off_t,
) -> *mut c_void {
    if mode_has(METERING) && COUNTING.get() {
        CALLS.fetch_add(1, Relaxed);
    }
    if mode_has(QUARANTINING) {
        misuse::note_bytes(bytes);
    }
    // SAFETY: the caller's own call, passed on.
    let mapping = unsafe {
        libc::syscall(libc::SYS_mmap, at, bytes, access as i64, flags as i64, file as i64, offset)
    };
    reported(mapping as *mut c_void, bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap64(
    at: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: off_t,
) -> *mut c_void {
    // SAFETY: the same function under its other name.
    unsafe { mmap(at, bytes, access, flags, file, offset) }
}
