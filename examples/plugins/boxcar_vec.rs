//! A plug-in in Rust, over `boxcar`'s push-only vector. An id's entry is pushed at its first `set`, and a
//! visit iterates over the vector. `scripts/real-tables` builds it against two versions of `boxcar`.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Acquire, Ordering::Release};

const IDS: usize = 1 << 15;

struct Table {
    entries: boxcar::Vec<(u64, AtomicPtr<c_void>)>,
    /// For each id, one more than the index of its entry.
    places: Vec<AtomicU32>,
}

impl Table {
    fn value(&self, id: u64) -> Option<&AtomicPtr<c_void>> {
        let index = self.places.get(id as usize)?.load(Acquire).checked_sub(1)?;
        Some(&self.entries[index as usize].1)
    }
}

extern "C" fn create() -> Box<Table> {
    Box::new(Table { entries: boxcar::Vec::new(), places: (0..IDS).map(|_| 0.into()).collect() })
}

extern "C" fn destroy(_table: Box<Table>) {}

extern "C" fn get(table: &Table, id: u64) -> *mut c_void {
    table.value(id).map_or(ptr::null_mut(), |value| value.load(Acquire))
}

extern "C" fn set(table: &Table, id: u64, value: *mut c_void) -> c_int {
    let Some(place) = table.places.get(id as usize) else { return 1 };
    if table.value(id).is_none() {
        place.store(table.entries.push((id, AtomicPtr::default())) as u32 + 1, Release);
    }
    table.value(id).inspect(|slot| slot.store(value, Release));
    0
}

type Visit = extern "C" fn(*mut c_void, u64, *mut c_void);

extern "C" fn each(table: &Table, visit: Visit, context: *mut c_void) {
    for (_, (id, value)) in table.entries.iter() {
        let value = value.load(Acquire);
        if !value.is_null() {
            visit(context, *id, value);
        }
    }
}

/// `tidbench_table`, as ABI 1 has it.
#[repr(C)]
pub struct Exported {
    abi: u32,
    name: *const c_char,
    create: extern "C" fn() -> Box<Table>,
    destroy: extern "C" fn(Box<Table>),
    get: extern "C" fn(&Table, u64) -> *mut c_void,
    set: extern "C" fn(&Table, u64, *mut c_void) -> c_int,
    each: extern "C" fn(&Table, Visit, *mut c_void),
    own: Option<extern "C" fn(&Table) -> *mut *mut c_void>,
}

#[unsafe(no_mangle)]
pub extern "C" fn tidbench_plugin() -> &'static Exported {
    const { &Exported { abi: 1, name: c"boxcar-vec".as_ptr(), create, destroy, get, set, each, own: None } }
}
