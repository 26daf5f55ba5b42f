//! All of `tidstore::per_thread<T>` but its fast path. `include/tidstore.hpp` declares these functions.

use crate::static_tls::BaseDistance;
use std::alloc::Layout;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Weak};
use tidstore_base::thread::{self, ExitHook};
use tidstore_base::{Column, ReentrantLock, Shape, Slot, State};

/// Destroys a value, after showing it to the exit hook if `exiting`.
type Retire = extern "C" fn(context: *mut c_void, value: *mut u8, exiting: bool);
/// Returns whether the visit is to go on.
type Visit = extern "C" fn(context: *mut c_void, value: *mut u8) -> bool;

struct Values {
    column: Column,
    shape: Shape,
    retire: Retire,
    context: *mut c_void,
    this: Weak<Self>,
    /// Held to destroy a value and to visit, so that no visit meets a destroyed value.
    lock: ReentrantLock,
    /// A process may have several copies of this library. Only the one that made a table has the areas
    /// that its offset is for, so every copy calls that one's functions.
    begin: extern "C" fn(&Self, &mut bool) -> *mut u8,
    finish: extern "C" fn(&Self, bool),
}

// SAFETY: the header's `retire` may be called with its context on any thread.
unsafe impl Send for Values {}
// SAFETY: as above.
unsafe impl Sync for Values {}

impl Values {
    fn value(&self, slot: Slot) -> *mut u8 {
        // SAFETY: callers pass only slots of our column, which has this shape.
        unsafe { self.shape.value(slot) }
    }

    /// # Safety
    ///
    /// The caller holds the lock, and `slot` is its own or nobody uses the table any more.
    unsafe fn retire(&self, slot: Slot, exiting: bool) {
        // SAFETY: as the caller promises. While the value is `Private`, its destructor can still find it.
        unsafe {
            slot.set(State::Private);
            (self.retire)(self.context, self.value(slot), exiting);
            slot.set(State::Empty);
        }
    }

    fn filled(&self) -> impl Iterator<Item = Slot> {
        self.column.slots().filter(|slot| slot.is_filled())
    }
}

impl ExitHook for Values {
    fn on_exit(&self) {
        self.lock.hold(|| {
            if let Some(slot) = self.column.find().filter(|slot| slot.is_filled()) {
                // SAFETY: we hold the lock, and it is our own slot.
                unsafe { self.retire(slot, true) };
            }
        });
    }
}

/// `tidstore::detail::handle`.
#[repr(C)]
struct Handle {
    /// The `BaseDistance` in the high half, and the slots' offset in the low half.
    route: i64,
    /// Null if there was no memory.
    values: *const Values,
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_per_thread_create(
    size: usize,
    align: usize,
    retire: Retire,
    context: *mut c_void,
) -> Handle {
    let shape =
        Shape::of(Layout::from_size_align(size, align).expect("it is the layout of a C++ type"));
    let Ok((column, offset)) = Column::with_offset(shape) else {
        return Handle { route: 0, values: ptr::null() };
    };
    let lock = ReentrantLock::default();
    let values = Arc::new_cyclic(|this| Values {
        column,
        shape,
        retire,
        context,
        this: this.clone(),
        lock,
        begin,
        finish,
    });
    let offset = u32::try_from(offset).expect("the fast path's offsets are small");
    Handle {
        route: i64::from(BaseDistance::measure().0) << 32 | i64::from(offset),
        values: Arc::into_raw(values),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tidstore_per_thread_destroy(values: *const Values) {
    // SAFETY: the caller got it from `tidstore_per_thread_create`, and gives it up.
    let values = unsafe { Arc::from_raw(values) };
    values.lock.hold(|| {
        // A destructor may give this thread a new value, which the second pass destroys.
        for _pass in 0..2 {
            // SAFETY: we hold the lock, and no other thread may use a table that is being destroyed.
            values.filled().for_each(|slot| unsafe { values.retire(slot, false) });
        }
    });
}

/// The calling thread's value, or null if there is no memory. If it sets `is_new`, the caller is to build
/// the value there, and then to call [`tidstore_per_thread_finish`].
#[unsafe(no_mangle)]
extern "C" fn tidstore_per_thread_begin(values: &Values, is_new: &mut bool) -> *mut u8 {
    (values.begin)(values, is_new)
}

extern "C" fn begin(values: &Values, is_new: &mut bool) -> *mut u8 {
    // SAFETY: this is the only shape that the column is given.
    let Ok(slot) = (unsafe { values.column.own(values.shape) }) else { return ptr::null_mut() };
    if slot.state() == State::Left {
        // The area's last holder made this value too late in its exit to destroy it.
        values.on_exit();
    }
    *is_new = slot.state() == State::Empty;
    if *is_new {
        // SAFETY: it is our own slot, and nobody else touches an empty one.
        unsafe { slot.set(State::Private) };
    }
    values.value(slot)
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_per_thread_finish(values: &Values, is_built: bool) {
    (values.finish)(values, is_built);
}

extern "C" fn finish(values: &Values, is_built: bool) {
    let slot = values.column.find().expect("`begin` gave this thread a slot");
    // SAFETY: it is our own slot, and nobody else touches a private one.
    unsafe { slot.set(if is_built { State::Ready } else { State::Empty }) };
    if is_built {
        thread::call_at_exit(values.this.clone(), Some(slot))
            .expect("a thread that has a slot has an area");
    }
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_per_thread_each(values: &Values, visit: Visit, context: *mut c_void) {
    values.lock.hold(|| values.filled().all(|slot| visit(context, values.value(slot))));
}

/// Calls `work` once, with no value.
#[unsafe(no_mangle)]
extern "C" fn tidstore_per_thread_hold(values: &Values, work: Visit, context: *mut c_void) {
    values.lock.hold(|| work(context, ptr::null_mut()));
}
