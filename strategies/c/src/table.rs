//! The functions on a table of pointers.

use crate::by_id::{ById, Cell};
use crate::own::OwnSlots;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, Weak};
use tidstore::{Id, Ids, Recycled};
use tidstore_base::thread::{self, ExitHook};
use tidstore_base::{ReentrantLock, sanitizer};

type Visit = extern "C" fn(context: *mut c_void, id: Id, value: *mut c_void);

/// The results of `tidstore_set` and `tidstore_compare_and_set`.
const STORED: c_int = 0;
const NO_MEMORY: c_int = 1;
const DIFFERED: c_int = 2;

/// The caller's ids and ours come from different counters, so they are kept apart.
struct Table {
    own: OwnSlots,
    by_id: ById,
    hook: Option<Hook>,
    /// A process may have several copies of this library. Only the one that made a table has the areas
    /// that its offsets are for, so every copy calls that one's function.
    own_slowly: extern "C" fn(&Table) -> Option<&Cell>,
}

struct Hook {
    function: Visit,
    context: *mut c_void,
    table: Weak<Table>,
    /// Held while the hook runs, during a visit to own slots, and to destroy the table.
    lock: ReentrantLock,
    is_destroyed: AtomicBool,
}

// SAFETY: the header says that the hook is called with its context on any thread.
unsafe impl Send for Hook {}
// SAFETY: as above.
unsafe impl Sync for Hook {}

impl Table {
    fn without_exits(&self, work: impl FnOnce()) {
        match &self.hook {
            Some(hook) => hook.lock.hold(work),
            None => work(),
        }
    }
}

impl ExitHook for Table {
    fn on_exit(&self) {
        let Some(hook) = &self.hook else { return };
        hook.lock.hold(|| {
            if let Some((id, value)) =
                self.own.vacate().filter(|_| !hook.is_destroyed.load(Relaxed))
            {
                (hook.function)(hook.context, id, value.as_ptr());
            }
        });
    }
}

/// Reads a cell, and tells ThreadSanitizer that the value's writer is ordered before.
#[inline(always)]
fn read(cell: &Cell) -> *mut c_void {
    let value = cell.load(Acquire);
    sanitizer::acquire(cell);
    value
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_create() -> *const Table {
    tidstore_create_with_exit_hook(None, ptr::null_mut())
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_create_with_exit_hook(
    hook: Option<Visit>,
    context: *mut c_void,
) -> *const Table {
    Arc::into_raw(Arc::new_cyclic(|table| {
        let hook = hook.map(|function| Hook {
            function,
            context,
            table: table.clone(),
            lock: ReentrantLock::default(),
            is_destroyed: AtomicBool::new(false),
        });
        Table { own: OwnSlots::new(), by_id: ById::default(), hook, own_slowly }
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tidstore_destroy(table: *const Table) {
    if !table.is_null() {
        // SAFETY: the caller got it from `tidstore_create_with_exit_hook`, and gives it up.
        let table = unsafe { Arc::from_raw(table) };
        if let Some(hook) = &table.hook {
            hook.lock.hold(|| hook.is_destroyed.store(true, Relaxed));
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_get(table: &Table, id: Id) -> *mut c_void {
    table.by_id.get(id).map_or(ptr::null_mut(), read)
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_set(table: &Table, id: Id, value: *mut c_void) -> c_int {
    if value.is_null() && table.by_id.get(id).is_none() {
        return STORED;
    }
    let Ok(cell) = table.by_id.get_or_create(id) else { return NO_MEMORY };
    sanitizer::release(cell);
    cell.store(value, Release);
    STORED
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_compare_and_set(
    table: &Table,
    id: Id,
    expected: &mut *mut c_void,
    value: *mut c_void,
) -> c_int {
    // An id that has no cell is null, and needs one only if it is about to be something else.
    if (value.is_null() || !expected.is_null()) && table.by_id.get(id).is_none() {
        return if std::mem::take(expected).is_null() { STORED } else { DIFFERED };
    }
    let Ok(cell) = table.by_id.get_or_create(id) else { return NO_MEMORY };
    sanitizer::release(cell);
    let outcome = cell.compare_exchange(*expected, value, AcqRel, Acquire);
    sanitizer::acquire(cell);
    let Err(found) = outcome else { return STORED };
    *expected = found;
    DIFFERED
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_each(table: &Table, visit: Visit, context: *mut c_void) {
    table.by_id.for_each(|id, cell| {
        let value = read(cell);
        if !value.is_null() {
            visit(context, id, value);
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_recycled_id() -> Id {
    Recycled::current().unwrap_or(Id::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_own(table: &Table) -> Option<&Cell> {
    table.own.get_quickly().or_else(|| (table.own_slowly)(table))
}

#[cold]
extern "C" fn own_slowly(table: &Table) -> Option<&Cell> {
    table.own.get(|| {
        if let Some(hook) = &table.hook {
            thread::call_at_exit(hook.table.clone(), None)
                .expect("a thread that has a slot has an area");
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_each_own(table: &Table, visit: Visit, context: *mut c_void) {
    table.without_exits(|| table.own.for_each(|id, value| visit(context, id, value.as_ptr())));
}

#[unsafe(no_mangle)]
extern "C" fn tidstore_without_exits(
    table: &Table,
    work: extern "C" fn(*mut c_void),
    context: *mut c_void,
) {
    table.without_exits(|| work(context));
}

/// `tidbench_table`.
#[repr(C)]
struct Plugin {
    abi: u32,
    name: *const c_char,
    create: extern "C" fn() -> *const Table,
    destroy: unsafe extern "C" fn(*const Table),
    get: extern "C" fn(&Table, Id) -> *mut c_void,
    set: extern "C" fn(&Table, Id, *mut c_void) -> c_int,
    each: extern "C" fn(&Table, Visit, *mut c_void),
    own: extern "C" fn(&Table) -> Option<&Cell>,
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
