//! Iterators over all threads' values.

use crate::values::{Filled, Values};
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use tidstore_base::Slot;

/// An iterator over the values of all threads, in no set order.
pub struct Iter<'a, T: Send + Sync> {
    values: &'a Values<T>,
    /// Taken at the first step, so that values which are made before that are included.
    slots: Option<Filled>,
}

impl<'a, T: Send + Sync> Iter<'a, T> {
    pub(crate) fn new(values: &'a Values<T>) -> Self {
        Self { values, slots: None }
    }
}

impl<'a, T: Send + Sync> Iterator for Iter<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        let slots = self.slots.get_or_insert_with(|| self.values.filled());
        // SAFETY: the value stays while its table is borrowed, and any thread may share it.
        slots.next().map(|slot| unsafe { &*Values::place(slot) })
    }

    /// This counts the remaining values. Other threads may yet add more.
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.slots.clone().unwrap_or_else(|| self.values.filled()).count(), None)
    }
}

impl<T: Send + Sync> FusedIterator for Iter<'_, T> {}

impl<T: Send + Sync> fmt::Debug for Iter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("left", &self.size_hint().0).finish()
    }
}

/// The filled slots of a table that no other thread can change, and so their exact number.
#[derive(Debug)]
struct Counted {
    slots: Filled,
    left: usize,
}

impl Counted {
    fn new(slots: Filled) -> Self {
        Self { left: slots.clone().count(), slots }
    }

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        self.left = self.left.checked_sub(1)?;
        self.slots.next()
    }
}

/// An iterator over mutable references to the values of all threads, in no set order.
pub struct IterMut<'a, T: Send> {
    slots: Counted,
    values: PhantomData<&'a mut Values<T>>,
}

impl<'a, T: Send> IterMut<'a, T> {
    pub(crate) fn new(values: &'a mut Values<T>) -> Self {
        Self { slots: Counted::new(values.filled()), values: PhantomData }
    }
}

impl<'a, T: Send> Iterator for IterMut<'a, T> {
    type Item = &'a mut T;

    #[inline]
    fn next(&mut self) -> Option<&'a mut T> {
        // SAFETY: the table is borrowed mutably, and each slot is given once.
        self.slots.next().map(|slot| unsafe { &mut *Values::place(slot) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.slots.left, Some(self.slots.left))
    }
}

impl<T: Send> ExactSizeIterator for IterMut<'_, T> {}
impl<T: Send> FusedIterator for IterMut<'_, T> {}

impl<T: Send> fmt::Debug for IterMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IterMut").field("left", &self.slots.left).finish()
    }
}

/// An iterator that moves the values of all threads out, in no set order.
pub struct IntoIter<T: Send> {
    slots: Counted,
    /// Drops the values that are not taken.
    _values: Values<T>,
}

impl<T: Send> IntoIter<T> {
    pub(crate) fn new(values: Values<T>) -> Self {
        Self { slots: Counted::new(values.filled()), _values: values }
    }
}

impl<T: Send> Iterator for IntoIter<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        // SAFETY: we own the table.
        self.slots.next().map(|slot| unsafe { Values::take(slot) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.slots.left, Some(self.slots.left))
    }
}

impl<T: Send> ExactSizeIterator for IntoIter<T> {}
impl<T: Send> FusedIterator for IntoIter<T> {}
impl<T: Send + std::panic::UnwindSafe> std::panic::UnwindSafe for IntoIter<T> {}

impl<T: Send> fmt::Debug for IntoIter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntoIter").field("left", &self.slots.left).finish()
    }
}
