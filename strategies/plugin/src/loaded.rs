//! A plug-in that has been loaded.

use crate::floor::Floor;
use crate::raw::{Calls, RawTable};
use crate::store::{PluginStore, Writers};
use std::ffi::CString;
use std::ffi::c_void;
use tidstore::subject::{About, Payload, Subject};

/// What a plug-in says about itself in `flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags {
    /// `TIDBENCH_SINGLETON`: a process may create only one table.
    pub singleton: bool,
    /// `TIDBENCH_VISITS_OWN`: `each` visits own slots.
    pub visits_own: bool,
    /// `TIDBENCH_INHERITS`: a new thread may find the value of one that has exited.
    pub inherits: bool,
}

/// A loaded plug-in. Dropping it leaves its library loaded, as threads may hold its destructors.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) about: About,
    pub(crate) flags: Flags,
    pub(crate) create: unsafe extern "C" fn() -> *mut c_void,
    pub(crate) become_internal: Option<unsafe extern "C" fn()>,
    pub(crate) calls: Calls,
    pub(crate) writers: Writers,
    /// The library's path, and the address that `dlopen` gave for it.
    pub(crate) library: (CString, usize),
}

impl Plugin {
    /// The subject that plug-ins' timings stand beside.
    pub fn floor() -> Floor {
        Floor::default()
    }

    /// An empty table with nothing between it and the caller.
    pub fn raw_table(&self) -> RawTable {
        // SAFETY: the handle comes from the `create` that belongs to these calls.
        unsafe { RawTable::new((self.create)(), self.calls) }
    }

    /// What it says about itself.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Tells the plug-in, if it asks to know, that the calling thread is one of the tool's own.
    pub fn become_internal(&self) {
        // SAFETY: the header allows it on any thread.
        self.become_internal.inspect(|call| unsafe { call() });
    }

    /// Closes the library, and says whether that removed it from the process.
    ///
    /// # Safety
    ///
    /// None of its tables is left, and no copy of this plug-in is used again.
    pub unsafe fn unload(self) -> bool {
        let (path, handle) = self.library;
        // SAFETY: as the caller promises. The second call loads nothing.
        unsafe {
            libc::dlclose(handle as *mut c_void);
            libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD).is_null()
        }
    }

    /// Whether it has the `own` function.
    pub fn has_own(&self) -> bool {
        self.calls.own.is_some()
    }
}

impl Subject for Plugin {
    type Store<T: Payload> = PluginStore<T>;
    type OwnStore<T: Payload> = PluginStore<T>;

    fn about(&self) -> About {
        self.about.clone()
    }

    fn store<T: Payload>(&self, _ids: usize) -> PluginStore<T> {
        PluginStore::new(self.raw_table(), self.writers.clone())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> PluginStore<T> {
        self.store(ids)
    }
}
