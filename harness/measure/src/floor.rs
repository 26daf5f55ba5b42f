//! The same loops with no table: what a workload costs by itself.

use crate::value::Value;
use std::any::Any;
use tidstore::subject::{About, Payload, Store, Subject};
use tidstore::{Id, Refusal};

/// Values that exist beforehand in a plain array, and native thread-local storage for own slots.
/// It is given ranks, not ids, and checks nothing.
pub struct Floor;

pub struct Values<T> {
    /// A power of two of them, so that a mask does for a bounds check.
    values: Box<[T]>,
    /// Their number less one, kept so that a lookup need not subtract.
    mask: usize,
    used: usize,
}

thread_local! {
    static NATIVE: (Value<1>, Value<11>) = const { (Value::zero(), Value::zero()) };
}

impl Subject for Floor {
    type Store<T: Payload> = Values<T>;
    type OwnStore<T: Payload> = Values<T>;

    fn about(&self) -> About {
        About {
            own_by_id: false,
            remove: false,
            ..About::new("floor", "the same loop with no table")
        }
    }

    fn store<T: Payload>(&self, ids: usize) -> Values<T> {
        Values {
            values: std::iter::repeat_with(T::default).take(ids.next_power_of_two()).collect(),
            mask: ids.next_power_of_two() - 1,
            used: ids,
        }
    }

    fn own_store<T: Payload>(&self, ids: usize) -> Values<T> {
        self.store(ids)
    }
}

impl<T> Values<T> {
    #[inline(always)]
    fn value(&self, rank: Id) -> &T {
        // SAFETY: the mask is below the length.
        unsafe { self.values.get_unchecked(rank as usize & self.mask) }
    }
}

impl<T: Payload> Store<T> for Values<T> {
    #[inline(always)]
    fn with<R>(&self, rank: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        Some(then(self.value(rank)))
    }

    #[inline(always)]
    fn with_or_create<R>(
        &self,
        rank: Id,
        _: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        Ok(then(self.value(rank)))
    }

    #[inline(always)]
    fn with_own<R>(&self, _: impl FnOnce() -> T, then: impl FnOnce(&T) -> R) -> Result<R, Refusal> {
        NATIVE.with(|(small, large)| {
            // The types are known here, so this choice is made at compile time.
            let native = (small as &dyn Any).downcast_ref().or((large as &dyn Any).downcast_ref());
            Ok(then(native.unwrap_or_else(|| self.value(tidstore::subject::thread::id()))))
        })
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        // Eight at a time, as the bundled strategies' visits are.
        let (runs, rest) = self.values[..self.used].as_chunks::<8>();
        let mut ranks = 0..;
        let mut visit = |values: &[T]| {
            values.iter().zip(&mut ranks).for_each(|(value, rank)| each(rank, value))
        };
        runs.iter().for_each(|run| visit(run));
        visit(rest);
    }

    unsafe fn remove(&self, _: Id) -> bool {
        false
    }
}

/// The floor where a thread has many own slots. A table is a single value, so each thread needs its
/// own set of tables.
pub(crate) struct Private;

pub(crate) struct Single<T>(T);

impl Subject for Private {
    type Store<T: Payload> = Single<T>;
    type OwnStore<T: Payload> = Single<T>;

    fn about(&self) -> About {
        Floor.about()
    }

    fn store<T: Payload>(&self, _: usize) -> Single<T> {
        Single(T::default())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> Single<T> {
        self.store(ids)
    }
}

impl<T: Payload> Store<T> for Single<T> {
    fn with<R>(&self, _: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        Some(then(&self.0))
    }

    fn with_or_create<R>(
        &self,
        _: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        self.with_own(init, then)
    }

    #[inline(always)]
    fn with_own<R>(&self, _: impl FnOnce() -> T, then: impl FnOnce(&T) -> R) -> Result<R, Refusal> {
        Ok(then(&self.0))
    }

    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        each(0, &self.0);
    }

    unsafe fn remove(&self, _: Id) -> bool {
        false
    }
}
