//! The least that a plug-in can cost: a ready array behind the same indirect calls.

use crate::raw::{Calls, RawTable, Visit};
use crate::store::{PluginStore, Writers};
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::{iter, ptr, slice};
use tidstore::Id;
use tidstore::subject::{About, Payload, Subject};

/// The subject `floor-plugin`. A table for `ids` ids takes 0 to `ids - 1` and refuses the rest.
#[derive(Clone, Default)]
pub struct Floor {
    writers: Writers,
}

impl Subject for Floor {
    type Store<T: Payload> = PluginStore<T>;
    type OwnStore<T: Payload> = PluginStore<T>;

    fn about(&self) -> About {
        About::new("floor-plugin", "a preallocated array behind a plug-in's indirect calls")
    }

    fn store<T: Payload>(&self, ids: usize) -> PluginStore<T> {
        PluginStore::new(table(ids), self.writers.clone())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> PluginStore<T> {
        self.store(ids)
    }
}

type Slot = AtomicPtr<c_void>;

/// One block, so that a lookup follows no pointer: the number of slots, then the slots.
fn table(ids: usize) -> RawTable {
    // Hiding the zeros has every page written now, not while a workload is timed.
    let empty = iter::repeat_n(0, ids).map(black_box);
    let words = iter::once(ids).chain(empty).map(ptr::without_provenance_mut).map(Slot::new);
    let handle = Box::into_raw(words.collect::<Box<[Slot]>>()).cast();
    // SAFETY: the functions below take such a block. Hiding them keeps the calls indirect.
    unsafe { RawTable::new(handle, black_box(Calls { get, set, each, destroy, own: None })) }
}

/// # Safety
///
/// Here and below, `handle` is a live block from [`table`].
unsafe fn slots<'a>(handle: *mut c_void) -> &'a [Slot] {
    // SAFETY: the first word never changes, and counts the words after it.
    unsafe { slice::from_raw_parts(handle.cast::<Slot>().add(1), handle.cast::<usize>().read()) }
}

unsafe extern "C" fn get(handle: *mut c_void, id: Id) -> *mut c_void {
    // SAFETY: see `slots`.
    unsafe { slots(handle) }.get(id as usize).map_or(ptr::null_mut(), |slot| slot.load(Acquire))
}

unsafe extern "C" fn set(handle: *mut c_void, id: Id, value: *mut c_void) -> c_int {
    // SAFETY: see `slots`.
    let slot = unsafe { slots(handle) }.get(id as usize);
    slot.map(|slot| slot.store(value, Release)).is_none().into()
}

unsafe extern "C" fn each(handle: *mut c_void, visit: Visit, context: *mut c_void) {
    // SAFETY: see `slots`; the caller's function gets the caller's context.
    unsafe {
        for (id, slot) in (0..).zip(slots(handle)) {
            let value = slot.load(Acquire);
            if !value.is_null() {
                visit(context, id, value);
            }
        }
    }
}

unsafe extern "C" fn destroy(handle: *mut c_void) {
    // SAFETY: see `slots`; this is the box that `table` made.
    unsafe {
        let block = ptr::slice_from_raw_parts_mut(handle.cast::<Slot>(), 1 + slots(handle).len());
        drop(Box::from_raw(block));
    }
}
