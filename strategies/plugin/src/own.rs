//! The values in a plug-in's own slots, which its `each` need not show.

use crate::value::{self, CONTENDED};
use std::iter;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use tidstore::{Id, Refusal};

/// The value comes first, so both have one address. The rest lies in what would be padding.
#[repr(C)]
struct Node<T> {
    value: T,
    id: Id,
    next: *mut Node<T>,
}

/// A list that only grows, of values on cache lines of their own.
pub(crate) struct OwnValues<T>(AtomicPtr<Node<T>>);

impl<T> OwnValues<T> {
    pub(crate) fn new() -> Self {
        Self(AtomicPtr::default())
    }

    pub(crate) fn add(&self, id: Id, value: T) -> Result<NonNull<T>, Refusal> {
        let node = value::place(Node { value, id, next: ptr::null_mut() }, CONTENDED)?;
        self.0.update(AcqRel, Acquire, |head| {
            // SAFETY: nobody else sees the node until this exchange succeeds.
            unsafe { (*node.as_ptr()).next = head };
            node.as_ptr()
        });
        Ok(node.cast())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        // SAFETY: a link is null, or a node that is unchanged until we are dropped.
        let follow = |link: *mut Node<T>| unsafe { link.as_ref() };
        iter::successors(follow(self.0.load(Acquire)), move |node| follow(node.next))
            .map(|node| (node.id, &node.value))
    }

    pub(crate) fn contains(&self, value: NonNull<T>) -> bool {
        value.addr().get().is_multiple_of(CONTENDED)
            && self.iter().any(|(_, own)| ptr::eq(own, value.as_ptr()))
    }
}

impl<T> Drop for OwnValues<T> {
    fn drop(&mut self) {
        let mut link = *self.0.get_mut();
        while let Some(node) = NonNull::new(link) {
            // SAFETY: `add` placed it, and this is its last use.
            unsafe {
                link = node.as_ref().next;
                value::discard(node);
            }
        }
    }
}
