//! How a table tells threads apart. Each table has its own policy, so one library's choice cannot affect
//! another's tables.

use crate::counters::Id;
use crate::refusal::Refusal;
use crate::thread::{self, NO_ID};

/// A policy that gives each thread the id of its own slot. It is a [`Table`](crate::Table)'s third
/// type parameter.
///
/// ```
/// use tidstore::{Id, Ids, Refusal};
///
/// struct KernelIds;
///
/// impl Ids for KernelIds {
///     fn current() -> Result<Id, Refusal> {
///         // SAFETY: `gettid` has no preconditions.
///         Ok(unsafe { libc::gettid() } as Id)
///     }
/// }
/// ```
pub trait Ids {
    /// The calling thread's id. A table may remember what it found under that id, so it must not change
    /// while the thread runs. Threads that have the same id share a value.
    fn current() -> Result<Id, Refusal>;

    /// The calling thread's id, or `None` if giving it one would be a side effect of this call.
    #[inline]
    fn known() -> Option<Id> {
        Self::current().ok()
    }

    /// [`Ids::known`] for the fast path, with `Id::MAX` for "ask again".
    #[doc(hidden)]
    #[inline(always)]
    fn hint() -> Id {
        Self::known().unwrap_or(NO_ID)
    }
}

/// The default policy: a thread's id is [`thread::id`], which no other thread ever gets. The table keeps
/// a value for every thread that has used it.
#[derive(Debug)]
pub struct Unique;

impl Ids for Unique {
    #[inline]
    fn current() -> Result<Id, Refusal> {
        Ok(thread::id())
    }

    #[inline]
    fn known() -> Option<Id> {
        Some(thread::assigned()).filter(|&id| id != NO_ID)
    }

    #[inline(always)]
    fn hint() -> Id {
        thread::assigned()
    }
}

/// A policy that bounds a table by the threads that are alive at once: an exited thread's id goes to a
/// new thread, which then finds the value that the old one left.
///
/// An id is given back after the thread's `thread_local` destructors, in Rust or C++, and after one round
/// of its pthread key destructors. Any access later than that takes an id afresh, which comes back
/// when the thread has ended.
#[derive(Debug)]
pub struct Recycled;

impl Ids for Recycled {
    #[inline]
    fn current() -> Result<Id, Refusal> {
        Ok(tidstore_base::thread::number()? as Id)
    }

    #[inline]
    fn known() -> Option<Id> {
        tidstore_base::thread::known_number().map(|number| number as Id)
    }
}
