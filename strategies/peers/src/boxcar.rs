//! `boxcar`'s indexed buckets, which suit ids better than its push-only vector does.

use crate::entry::Entry;
use boxcar::buckets::{Buckets, Index, buckets_for_index_bits};
use tidstore::subject::{Payload, Store};
use tidstore::{Id, Refusal};

crate::peer!(Boxcar, "boxcar", "buckets that double in size, with a value and a flag per id", { remove: false, reentrant: false, fills_gaps: true });

const INDEX_BITS: u32 = 32;

#[derive(Default)]
pub struct Table<T>(Buckets<Entry<T>, { buckets_for_index_bits(INDEX_BITS) }>);

impl<T: Payload> Store<T> for Table<T> {
    #[inline(always)]
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.get(Index::new(id as usize)?)?.get().map(then)
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let index = Index::new(id as usize).ok_or(Refusal::Declined(id))?;
        Ok(then(self.0.get_or_alloc(index).get_or_init(init)))
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        for (index, entry) in &self.0 {
            if let Some(value) = entry.get() {
                each(index.get() as Id, value);
            }
        }
    }

    unsafe fn remove(&self, _id: Id) -> bool {
        false
    }
}
