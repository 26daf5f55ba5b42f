//! The tables that are compared, each holding a counter for each thread.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub trait Counters: Sync + 'static {
    fn new() -> Self;
    fn own(&self) -> &AtomicU64;
    fn total(&self) -> u64;
}

pub type Peer = thread_local::ThreadLocal<AtomicU64>;
pub type Local = tidstore_local::ThreadLocal<AtomicU64>;
pub type Adaptive<I = tidstore::Recycled> = tidstore_adaptive::Table<AtomicU64, I>;

macro_rules! with_the_api_of_thread_local {
    ($($table:ty),+) => {$(
        impl Counters for $table {
            fn new() -> Self {
                Self::new()
            }

            #[inline(always)]
            fn own(&self) -> &AtomicU64 {
                self.get_or_default()
            }

            fn total(&self) -> u64 {
                self.iter().map(|count| count.load(Relaxed)).sum()
            }
        }
    )+};
}
with_the_api_of_thread_local!(Peer, Local);

impl<I: tidstore::Ids + 'static> Counters for Adaptive<I> {
    fn new() -> Self {
        tidstore_adaptive::table_with_ids()
    }

    #[inline(always)]
    fn own(&self) -> &AtomicU64 {
        self.own(AtomicU64::default).expect("there is memory")
    }

    fn total(&self) -> u64 {
        let mut total = 0;
        self.for_each(|_, count| total += count.load(Relaxed));
        total
    }
}

/// The floor: a counter that needs no finding, as only one thread uses it.
impl Counters for AtomicU64 {
    fn new() -> Self {
        Self::new(0)
    }

    #[inline(always)]
    fn own(&self) -> &AtomicU64 {
        self
    }

    fn total(&self) -> u64 {
        self.load(Relaxed)
    }
}
