//! The ids by which a table with no call for own slots, or a Rust table, knows threads.

pub(crate) use tidstore::subject::thread::{become_internal, bind, id, recycle_ids};
