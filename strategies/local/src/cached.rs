//! The older name that `thread_local` still exports. There it is a distinct type, so it is one here too.
#![allow(deprecated)]

use crate::iter::{IntoIter, IterMut};
use crate::local::ThreadLocal;
use std::fmt;

/// A [`ThreadLocal`] under another name.
#[deprecated = "use `ThreadLocal`"]
pub struct CachedThreadLocal<T: Send>(ThreadLocal<T>);

/// The iterator of [`CachedThreadLocal::iter_mut`].
#[deprecated = "use `IterMut`"]
pub type CachedIterMut<'a, T> = IterMut<'a, T>;

/// The iterator that moves the values out of a [`CachedThreadLocal`].
#[deprecated = "use `IntoIter`"]
pub type CachedIntoIter<T> = IntoIter<T>;

impl<T: Send> CachedThreadLocal<T> {
    /// See [`ThreadLocal::new`].
    pub fn new() -> Self {
        Self(ThreadLocal::new())
    }

    /// See [`ThreadLocal::get`].
    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    /// See [`ThreadLocal::get_or`].
    pub fn get_or<F: FnOnce() -> T>(&self, create: F) -> &T {
        self.0.get_or(create)
    }

    /// See [`ThreadLocal::get_or_try`].
    pub fn get_or_try<F: FnOnce() -> Result<T, E>, E>(&self, create: F) -> Result<&T, E> {
        self.0.get_or_try(create)
    }

    /// See [`ThreadLocal::get_or_default`].
    pub fn get_or_default(&self) -> &T
    where
        T: Default,
    {
        self.0.get_or_default()
    }

    /// See [`ThreadLocal::iter_mut`].
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.0.iter_mut()
    }

    /// See [`ThreadLocal::clear`].
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T: Send> Default for CachedThreadLocal<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Send> IntoIterator for CachedThreadLocal<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        self.0.into_iter()
    }
}

impl<'a, T: Send> IntoIterator for &'a mut CachedThreadLocal<T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

impl<T: Send + fmt::Debug> fmt::Debug for CachedThreadLocal<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
