//! What a thread holds while it runs, and hands on when it exits.
//!
//! A signal handler may interrupt any of this and enter it again. That is why data that no other thread
//! sees is atomic.

use crate::area::{self, Area};
use crate::block::Cursor;
use crate::error::OutOfMemory;
use crate::hooks::Hooks;
use crate::recycler::{Item, Recycler};
use crate::sanitizer;
use crate::slot::Slot;
use crate::system::{exit, Lifeline};
use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{compiler_fence, AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::Weak;

pub use crate::hooks::ExitHook;

/// The shelves of records: those that nobody holds, and those that a thread took after its exit.
const UNUSED: usize = 0;
const HELD_LATE: usize = 1;

/// An area, and what goes with it from one thread to the next.
struct Record {
    number: usize,
    area: Area,
    cursors_in_use: AtomicBool,
    cursors: UnsafeCell<[Cursor; 2]>,
    hooks: Hooks,
    /// The thread that took this after its exit, and holds it until it has ended.
    late_holder: Cell<Option<Lifeline>>,
}

impl Record {
    /// Keeps the next holder's fast paths from finding what was meant for the last holder alone.
    fn disown(&self) {
        self.hooks.withdraw_slots();
        self.area.forget_cached();
    }
}

static IDLE: Recycler<Record> = Recycler::new();
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(0);

struct Local {
    /// The base of the thread's area. It is the vacant area's until the thread first needs a slot.
    base: AtomicPtr<u8>,
    record: AtomicPtr<Item<Record>>,
    /// The thread has handed on a record, and so may be past the last point where it can do that again.
    has_exited: AtomicBool,
}

/// The static thread-local storage that this adds to each thread.
pub const BYTES: usize = std::mem::size_of::<Local>();

thread_local! {
    // With no destructor, this takes no check to reach, and is still there while the thread exits.
    static LOCAL: Local = const {
        Local { base: AtomicPtr::new(area::base::OF_VACANT), record: AtomicPtr::new(ptr::null_mut()), has_exited: AtomicBool::new(false) }
    };
}

/// The base of the calling thread's area.
#[inline(always)]
pub(crate) fn base() -> *mut u8 {
    // SAFETY: no other thread writes it. A signal handler can only change it from the vacant area's base
    // to the thread's own, and either will do. Unlike an atomic load, this one folds into the addition.
    LOCAL.with(|local| unsafe { *local.base.as_ptr() })
}

/// Where the calling thread keeps its base, for code that reaches it by a faster route.
pub fn base_address() -> *const AtomicPtr<u8> {
    LOCAL.with(|local| ptr::addr_of!(local.base))
}

/// The address of `offset` in the first segment of the area that has this base.
#[inline(always)]
pub(crate) fn near_address(base: *mut u8, offset: usize) -> *mut u8 {
    base.wrapping_add(area::base::bias()).wrapping_add(offset)
}

#[inline]
fn held() -> Option<&'static Item<Record>> {
    // SAFETY: records are never freed, and this one is ours until `on_exit`.
    unsafe { LOCAL.with(|local| local.record.load(Relaxed)).as_ref() }
}

#[inline]
fn record() -> Result<&'static Item<Record>, OutOfMemory> {
    held().map_or_else(take_record, Ok)
}

/// Whether the calling thread has handed on the area that it ran with.
#[inline]
pub fn has_exited() -> bool {
    LOCAL.with(|local| local.has_exited.load(Relaxed))
}

#[cold]
fn take_record() -> Result<&'static Item<Record>, OutOfMemory> {
    let ours = take_idle_record()?;
    let late_holder = has_exited().then(Lifeline::of_this_thread).flatten();
    if late_holder.is_none() {
        exit::call_at_exit(on_exit);
    }
    let address = (ours as *const Item<Record>).cast_mut();
    if LOCAL
        .with(|local| local.record.compare_exchange(ptr::null_mut(), address, Relaxed, Relaxed))
        .is_err()
    {
        // SAFETY: a signal handler got the thread a record first, so nobody has used ours.
        unsafe { ours.give_back() };
    } else if late_holder.is_some() {
        // This thread may never get to call `on_exit` again, so the record goes back at once, to a shelf
        // where it waits for the thread to end.
        ours.late_holder.set(late_holder);
        ours.reshelve(HELD_LATE);
        // SAFETY: nobody takes it from that shelf, or writes to it, while this thread lives.
        unsafe { ours.give_back() };
    }
    record()
}

fn take_idle_record() -> Result<&'static Item<Record>, OutOfMemory> {
    let mut shelves = IDLE.enter()?;
    loop {
        if let Some(record) = shelves.take(UNUSED) {
            return Ok(record);
        }
        let is_abandoned =
            |record: &Record| record.late_holder.get().is_some_and(Lifeline::has_ended);
        if let Some(record) = shelves.take_if(HELD_LATE, is_abandoned) {
            sanitizer::acquire(record);
            record.late_holder.set(None);
            record.reshelve(UNUSED);
            record.disown();
            return Ok(record);
        }
        let record = Record {
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
            area: Area::default(),
            cursors_in_use: AtomicBool::new(false),
            cursors: UnsafeCell::new([Cursor::NONE, Cursor::NONE]),
            hooks: Hooks::default(),
            late_holder: Cell::new(None),
        };
        shelves.add(UNUSED, record)?;
    }
}

/// Runs the exiting thread's hooks, and leaves its record for a new thread.
fn on_exit() {
    let Some(record) = held() else { return };
    record.hooks.run();
    if record.late_holder.get().is_some() {
        return sanitizer::release(record);
    }
    LOCAL.with(|local| {
        local.has_exited.store(true, Relaxed);
        // In this order, because a signal handler that finds the record sets the base again.
        compiler_fence(SeqCst);
        local.record.store(ptr::null_mut(), Relaxed);
        compiler_fence(SeqCst);
        local.base.store(area::base::OF_VACANT, Relaxed);
        compiler_fence(SeqCst);
    });
    record.disown();
    // SAFETY: this thread can no longer reach it.
    unsafe { record.give_back() };
}

/// The number of the calling thread's area. Numbers count from 0, and no two running threads share one.
#[inline]
pub fn number() -> Result<usize, OutOfMemory> {
    record().map(|record| record.number)
}

/// [`number`], if the thread has an area already.
#[inline]
pub fn known_number() -> Option<usize> {
    held().map(|record| record.number)
}

/// The address of `offset` in the calling thread's area, if that has been mapped.
#[inline]
pub(crate) fn find(offset: usize) -> Option<*mut u8> {
    held()?.area.find(offset)
}

/// The address of `offset` in the calling thread's area. From now on the fast path finds that area.
#[inline]
pub(crate) fn find_or_map(offset: usize) -> Result<*mut u8, OutOfMemory> {
    let area = &record()?.area;
    let address = area.find_or_map(offset)?;
    LOCAL.with(|local| local.base.store(area.base(), Relaxed));
    Ok(address)
}

/// [`find`] for a cache's offset, whose entry the thread will forget when it exits.
#[inline]
pub(crate) fn find_cached(offset: usize) -> Option<*mut u8> {
    let area = &held()?.area;
    let address = area.find(offset)?;
    area.note_cached(offset);
    LOCAL.with(|local| local.base.store(area.base(), Relaxed));
    Some(address)
}

/// Makes every cache miss on the calling thread.
pub fn forget_cached() {
    if let Some(record) = held() {
        record.area.forget_cached();
    }
}

/// Runs `place` on one of the thread's cursors. Returns `None` if it has none and cannot get one, or in
/// a signal handler that interrupted another use of them.
#[inline]
pub(crate) fn with_cursor<R>(which: usize, place: impl FnOnce(&mut Cursor) -> R) -> Option<R> {
    let record = record().ok()?;
    if record.cursors_in_use.load(Relaxed) {
        return None;
    }
    record.cursors_in_use.store(true, Relaxed);
    compiler_fence(SeqCst);
    // SAFETY: only this thread reaches its cursors, and the flag keeps its signal handlers out.
    let result = place(unsafe { &mut (*record.cursors.get())[which] });
    compiler_fence(SeqCst);
    record.cursors_in_use.store(false, Relaxed);
    Some(result)
}

/// Has `hook` called once when this thread exits, if it is still alive then. This allocates.
///
/// A thread may ask too late for that, or its hooks may go on asking without end. Then `slot` is made
/// `Left`, and the hook is called when the area's next holder exits.
pub fn call_at_exit(hook: Weak<dyn ExitHook>, slot: Option<Slot>) -> Result<(), OutOfMemory> {
    record()?.hooks.add(hook, slot);
    if has_exited() {
        exit::call_at_exit(on_exit);
    }
    Ok(())
}
