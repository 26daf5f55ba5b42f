//! The value that workloads store.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// `N` words, of which workloads use the first. Atomic, so that the compiler keeps every access.
pub(crate) struct Value<const N: usize>([AtomicU64; N]);

impl<const N: usize> Value<N> {
    pub(crate) const fn zero() -> Self {
        Self([const { AtomicU64::new(0) }; N])
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> u64 {
        self.0[0].load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn set(&self, word: u64) {
        self.0[0].store(word, Relaxed);
    }

    /// For a value with one writer at a time.
    #[inline(always)]
    pub(crate) fn add(&self, amount: u64) {
        self.set(self.get() + amount);
    }

    /// For a value with several.
    pub(crate) fn add_atomically(&self, amount: u64) {
        self.0[0].fetch_add(amount, Relaxed);
    }
}

impl<const N: usize> Default for Value<N> {
    #[inline(always)]
    fn default() -> Self {
        Self::zero()
    }
}
