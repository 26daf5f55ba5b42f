//! Published crates in tidstore's closure form, so that they can be measured beside its strategies.
//!
//! Each is driven as its documentation advises for a single call: a fast hasher, values stored in
//! place, a read before any write lock, and padded values where threads write their own slots.

mod boxcar;
mod dashmap;
mod padded;
mod papaya;
mod rwlock_vec;
mod scc;
mod sharded_slab;
mod thread_local;

pub use self::{
    boxcar::Boxcar, dashmap::DashMap, papaya::Papaya, rwlock_vec::RwLockVec, scc::Scc,
    sharded_slab::ShardedSlab, thread_local::ThreadLocal,
};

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
