//! A column that owns values of one type.

use std::alloc::{handle_alloc_error, Layout};
use std::marker::PhantomData;
use std::sync::atomic::AtomicPtr;
use tidstore_base::{Column, Shape, Slot, Slots, State};

/// A slot is written only by the thread that holds its area, or by a caller who has sole use of all.
pub(crate) struct Values<T> {
    column: Column,
    /// Like a pointer that can be written through, this keeps `Values<&'static U>` from passing for
    /// `Values<&'a U>`. It leaves `Send` and `Sync` to the public types, which require `T: Send`.
    values: PhantomData<AtomicPtr<T>>,
}

impl<T> Values<T> {
    const SHAPE: Shape = Shape::of(Layout::new::<T>());

    pub(crate) const fn new() -> Self {
        Self { column: Column::new(), values: PhantomData }
    }

    /// # Safety
    ///
    /// `slot` belongs to a `Values<T>` that is alive.
    #[inline(always)]
    pub(crate) unsafe fn place(slot: Slot) -> *mut T {
        // SAFETY: every `Values<T>` has this shape.
        unsafe { Self::SHAPE.value(slot) }.cast()
    }

    #[inline(always)]
    fn ready_quickly(&self) -> Option<Slot> {
        // SAFETY: this is the only shape that the column is given.
        unsafe { self.column.ready(Self::SHAPE) }
    }

    /// The calling thread's value, if the fast path finds it.
    #[inline(always)]
    pub(crate) fn get_quickly(&self) -> Option<&T> {
        // SAFETY: we never make a slot `Private`, so it has a value, and that is this thread's to use.
        self.ready_quickly().map(|slot| unsafe { &*Self::place(slot) })
    }

    /// The calling thread's slot, if it is `Ready`.
    #[inline(always)]
    pub(crate) fn ready_slot(&self) -> Option<Slot> {
        self.ready_quickly()
            .or_else(|| self.column.find().filter(|slot| slot.state() == State::Ready))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the slot has a value, and that is this thread's to use.
        self.ready_slot().map(|slot| unsafe { &*Self::place(slot) })
    }

    /// The calling thread's value: the one that it has or inherits, or else a new one. `on_first_use`
    /// runs when the thread's slot has become `Ready`.
    #[cold]
    #[inline(never)]
    pub(crate) fn get_or_create<E>(
        &self,
        create: impl FnOnce() -> Result<T, E>,
        on_first_use: impl FnOnce(Slot),
    ) -> Result<&T, E> {
        // SAFETY: this is the only shape that the column is given.
        let slot = unsafe { self.column.own(Self::SHAPE) }
            .unwrap_or_else(|_| handle_alloc_error(Layout::new::<T>()));
        let mut state = slot.state();
        // SAFETY: the slot is this thread's. It is written only while it is empty, when no reference to
        // its value exists, and it has a value when it is made `Ready`.
        unsafe {
            let place = Self::place(slot);
            if state == State::Empty {
                let new = create()?;
                // `create` may itself have made this thread's value. That one stays, as it may be in use.
                state = slot.state();
                if state == State::Empty {
                    place.write(new);
                }
            }
            if state != State::Ready {
                slot.set(State::Ready);
                on_first_use(slot);
            }
            Ok(&*place)
        }
    }

    /// The slots that have a value.
    #[inline]
    pub(crate) fn filled(&self) -> Filled {
        Filled(self.column.slots())
    }

    /// # Safety
    ///
    /// `slot` is a filled slot of a `Values<T>`, and nobody else is using it or its value.
    #[inline]
    pub(crate) unsafe fn take(slot: Slot) -> T {
        // SAFETY: as the caller promises. The new state keeps the value from being read again.
        unsafe {
            slot.set(State::Empty);
            Self::place(slot).read()
        }
    }
}

impl<T> Drop for Values<T> {
    fn drop(&mut self) {
        /// Drops the remaining values, also when one of them panics.
        struct Rest<T>(Filled, PhantomData<T>);

        impl<T> Rest<T> {
            fn drop_values(&mut self) {
                // SAFETY: each slot is given once, and the column, which is dropped next, clears them all.
                self.0
                    .by_ref()
                    .for_each(|slot| unsafe { Values::<T>::place(slot).drop_in_place() });
            }
        }

        impl<T> Drop for Rest<T> {
            fn drop(&mut self) {
                self.drop_values();
            }
        }

        if std::mem::needs_drop::<T>() {
            Rest::<T>(self.filled(), PhantomData).drop_values();
        }
    }
}

/// An iterator over the slots that have a value.
#[derive(Clone, Debug)]
pub(crate) struct Filled(Slots);

impl Iterator for Filled {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        self.0.find(|slot| slot.is_filled())
    }
}
