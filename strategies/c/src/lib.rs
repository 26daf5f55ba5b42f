//! The `adaptive` table for C and C++. `include/tidstore.h` documents each function.

mod by_id;
mod thread_id;

use by_id::ById;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use tidstore::{Id, Table, Uncached};
use tidstore_adaptive::Adaptive;

/// C overwrites and clears slots while others read them, so each id's value is a cell that stays.
type Cell = AtomicPtr<c_void>;
type Visit = extern "C" fn(context: *mut c_void, id: Id, value: *mut c_void);

/// The caller's ids and ours come from different counters, so they are kept apart.
#[derive(Default)]
struct Tables {
    by_id: ById,
    own: Table<Cell, Uncached<Adaptive>>,
}

fn if_set(visit: Visit, context: *mut c_void) -> impl Fn(Id, &Cell) {
    move |id, cell| {
        let value = cell.load(Acquire);
        if !value.is_null() {
            visit(context, id, value);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_create() -> Box<Tables> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_destroy(_table: Option<Box<Tables>>) {}

#[unsafe(no_mangle)]
extern "C" fn tidstore_get(table: &Tables, id: Id) -> *mut c_void {
    table.by_id.get(id).map_or(ptr::null_mut(), |cell| cell.load(Acquire))
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_set(table: &Tables, id: Id, value: *mut c_void) -> c_int {
    if value.is_null() && table.by_id.get(id).is_none() {
        return 0;
    }
    table.by_id.get_or_create(id).map(|cell| cell.store(value, Release)).is_err().into()
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_each(table: &Tables, visit: Visit, context: *mut c_void) {
    table.by_id.for_each(if_set(visit, context));
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_own(table: &Tables) -> Option<&Cell> {
    // No thread has the id that stands for none, so it is never found.
    table.own.get(thread_id::cached()).or_else(|| create_own(table))
}

#[cold]
#[inline(never)]
fn create_own(table: &Tables) -> Option<&Cell> {
    thread_id::remember(tidstore::thread::id());
    table.own.own(Cell::default).ok()
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_each_own(table: &Tables, visit: Visit, context: *mut c_void) {
    table.own.for_each(if_set(visit, context));
}

/// `tidbench_table`.
#[repr(C)]
struct Plugin {
    abi: u32,
    name: *const c_char,
    create: extern "C" fn() -> Box<Tables>,
    destroy: extern "C" fn(Option<Box<Tables>>),
    get: extern "C" fn(&Tables, Id) -> *mut c_void,
    set: extern "C" fn(&Tables, Id, *mut c_void) -> c_int,
    each: extern "C" fn(&Tables, Visit, *mut c_void),
    own: extern "C" fn(&Tables) -> Option<&Cell>,
}

#[unsafe(no_mangle)]
extern "C" fn tidbench_plugin() -> *const Plugin {
    &const {
        Plugin {
            abi: 1,
            name: c"adaptive-c".as_ptr(),
            create: tidstore_create,
            destroy: tidstore_destroy,
            get: tidstore_get,
            set: tidstore_set,
            each: tidstore_each,
            own: tidstore_own,
        }
    }
}
