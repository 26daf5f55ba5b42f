//! A C or C++ table, loaded through `tidbench.h`, as a [`Subject`].
//!
//! [`RawTable`] is the table as the header describes it. [`PluginStore`] owns values on top of one.

mod floor;
mod load;
mod own;
mod raw;
mod store;
mod value;

pub use floor::Floor;
pub use load::{LoadError, Problem};
pub use raw::RawTable;
pub use store::PluginStore;

use raw::Calls;
use std::ffi::c_void;
use store::Writers;
use tidstore::subject::{About, Payload, Subject};

/// A loaded plug-in. Its library stays loaded for good, as threads may hold its destructors.
#[derive(Clone)]
pub struct Plugin {
    about: About,
    create: unsafe extern "C" fn() -> *mut c_void,
    calls: Calls,
    writers: Writers,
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
