//! A C or C++ table, loaded through `tidbench.h`, as a [`Subject`].
//!
//! [`RawTable`] is the table as the header describes it. [`PluginStore`] owns values on top of one.

mod floor;
mod load;
mod loaded;
mod own;
mod raw;
mod source;
mod store;
mod value;

pub use floor::Floor;
pub use load::{LoadError, Problem};
pub use loaded::{Flags, Plugin};
pub use raw::RawTable;
pub use source::{CompileError, Source, write_headers};
pub use store::PluginStore;
