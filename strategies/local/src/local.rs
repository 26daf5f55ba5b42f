//! The table itself.

use crate::iter::{IntoIter, Iter, IterMut};
use crate::values::Values;
use std::convert::Infallible;
use std::fmt;
use std::panic::UnwindSafe;

/// One value for each thread. A value lasts as long as the `ThreadLocal`, and passes to a new thread when
/// its own exits.
///
/// Values move between threads, so they must be `Send`:
///
/// ```compile_fail,E0277
/// let table = tidstore_local::ThreadLocal::<std::rc::Rc<u8>>::new();
/// ```
///
/// Other threads' values can be shared only if they are `Sync`:
///
/// ```compile_fail,E0277
/// let table = tidstore_local::ThreadLocal::<std::cell::Cell<u8>>::new();
/// table.iter();
/// ```
///
/// A table never passes for one of shorter-lived values, which could then be put into it:
///
/// ```compile_fail
/// use tidstore_local::ThreadLocal;
/// fn shorten<'a>(table: &'a ThreadLocal<&'static str>) -> &'a ThreadLocal<&'a str> {
///     table
/// }
/// ```
pub struct ThreadLocal<T: Send> {
    values: Values<T>,
}

impl<T: Send> ThreadLocal<T> {
    /// An empty table. It takes no memory until a thread uses it.
    pub const fn new() -> Self {
        Self { values: Values::new() }
    }

    /// The same as [`ThreadLocal::new`]. Each thread brings its own room, so there is none to reserve.
    pub fn with_capacity(_capacity: usize) -> Self {
        Self::new()
    }

    /// The calling thread's value, if it has one.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.values.get()
    }

    /// The calling thread's value, made by `create` if there is none.
    #[inline]
    pub fn get_or<F>(&self, create: F) -> &T
    where
        F: FnOnce() -> T,
    {
        self.get_or_try(|| Ok::<T, Infallible>(create())).unwrap_or_else(|never| match never {})
    }

    /// The calling thread's value, made by `create` if there is none. If that fails, nothing is stored.
    ///
    /// `create` may use this table. If it makes the thread's value in that way, that value is kept.
    #[inline]
    pub fn get_or_try<F, E>(&self, create: F) -> Result<&T, E>
    where
        F: FnOnce() -> Result<T, E>,
    {
        match self.values.get_quickly() {
            Some(value) => Ok(value),
            None => self.values.get_or_create(create, |_| ()),
        }
    }

    /// The calling thread's value, which is the default if there was none.
    #[inline]
    pub fn get_or_default(&self) -> &T
    where
        T: Default,
    {
        self.get_or(T::default)
    }

    /// The values of all threads, also those that have exited, in no set order.
    pub fn iter(&self) -> Iter<'_, T>
    where
        T: Sync,
    {
        Iter::new(&self.values)
    }

    /// The same, mutably. The borrow shows that no thread is using its value.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        IterMut::new(&mut self.values)
    }

    /// Drops the values of all threads.
    pub fn clear(&mut self) {
        *self = Self::new();
    }
}

impl<T: Send> Default for ThreadLocal<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Send> IntoIterator for ThreadLocal<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter::new(self.values)
    }
}

impl<'a, T: Send + Sync> IntoIterator for &'a ThreadLocal<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T: Send> IntoIterator for &'a mut ThreadLocal<T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

impl<T: Send + fmt::Debug> fmt::Debug for ThreadLocal<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // One line even under `{:#?}`, as `thread_local` prints it.
        write!(f, "ThreadLocal {{ local_data: {:?} }}", self.get())
    }
}

impl<T: Send + UnwindSafe> UnwindSafe for ThreadLocal<T> {}
