//! Published crates in tidstore's closure form, so that they can be measured beside its strategies.
//!
//! Each is driven as its documentation advises for a single call: a fast hasher, values stored in
//! place, a read before any write lock, and padded values where threads write their own slots.

mod boxcar;
mod dashmap;
mod entry;
mod padded;
mod papaya;
mod rwlock_vec;
mod scc;
mod scc_index;
mod sharded_slab;
mod thread_local;

pub use self::{
    boxcar::Boxcar, dashmap::DashMap, papaya::Papaya, rwlock_vec::RwLockVec, scc::Scc,
    scc_index::SccIndex, sharded_slab::ShardedSlab, thread_local::ThreadLocal,
};

/// Each peer's name, with its crate and that crate's version. `rwlock-vec` follows the compiler.
pub const VERSIONS: [(&str, &str); 7] = [
    ("boxcar", "boxcar 0.2.14"),
    ("dashmap", "dashmap 6.2.1"),
    ("papaya", "papaya 0.2.5"),
    ("scc", "scc 3.9.9"),
    ("scc-index", "scc 3.9.9"),
    ("sharded-slab", "sharded-slab 0.1.7"),
    ("thread_local", "thread_local 1.1.10"),
];

/// Declares the subject whose tables are the calling module's `Table<T>`. The fields say where it
/// claims less than a `tidstore::Table`.
macro_rules! peer {
    ($subject:ident, $name:literal, $design:literal, { $($claim:ident: $value:literal),* }) => {
        #[doc = concat!("`", $name, "`: ", $design, ".")]
        pub struct $subject;

        impl tidstore::subject::Subject for $subject {
            type Store<T: Payload> = Table<T>;
            type OwnStore<T: Payload> = crate::padded::Padded<Table<crossbeam_utils::CachePadded<T>>>;

            fn about(&self) -> tidstore::subject::About {
                tidstore::subject::About { $($claim: $value,)* ..tidstore::subject::About::new($name, $design) }
            }

            fn store<T: Payload>(&self, _ids: usize) -> Self::Store<T> {
                Table(Default::default())
            }

            fn own_store<T: Payload>(&self, ids: usize) -> Self::OwnStore<T> {
                crate::padded::Padded(self.store(ids))
            }
        }
    };
}
use peer;
