//! A lock-free stack of blocks, linked through their first word.

use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

/// The least alignment of a block.
pub(crate) const ALIGN: usize = 32;

/// Linux hands out no address beyond 2^48 unless asked to.
const ADDRESS_BITS: u32 = 48 - ALIGN.ilog2();
const ADDRESS: u64 = (1 << ADDRESS_BITS) - 1;

/// An atomic word. Stacks live in statics, which loom's atomics cannot, so the model gets those in
/// through this trait.
pub(crate) trait Word {
    fn get(&self) -> u64;
    fn set(&self, word: u64);
    fn change(&self, order: Ordering, new: impl FnMut(u64) -> Option<u64>) -> Option<u64>;
}

macro_rules! word {
    ($atomic:ty) => {
        impl Word for $atomic {
            fn get(&self) -> u64 {
                self.load(Relaxed)
            }
            fn set(&self, word: u64) {
                self.store(word, Relaxed);
            }
            fn change(&self, order: Ordering, new: impl FnMut(u64) -> Option<u64>) -> Option<u64> {
                self.fetch_update(order, Acquire, new).ok()
            }
        }
    };
}
word!(AtomicU64);

/// The first word of a block that is on a stack.
pub(crate) type Link = AtomicU64;

/// The top block's address, and above it a count of pops. The count keeps a pop that was suspended
/// from taking a stale link when the same block is on top again (unless an exact multiple of 2^21
/// pops passed meanwhile).
pub(crate) struct Stack<W = Link>(W);

impl Stack {
    pub(crate) const fn new() -> Self {
        Self(AtomicU64::new(0))
    }
}

impl<W: Word> Stack<W> {
    /// # Safety
    ///
    /// `block` is the caller's to give, is aligned to [`ALIGN`], and stays mapped for ever.
    pub(crate) unsafe fn push(&self, block: NonNull<W>) {
        let address = (block.as_ptr().expose_provenance() / ALIGN) as u64;
        self.0.change(Release, |top| {
            // SAFETY: the block is still ours.
            unsafe { block.as_ref() }.set(top & ADDRESS);
            Some(top & !ADDRESS | address)
        });
    }

    pub(crate) fn pop(&self) -> Option<NonNull<W>> {
        let block = |top: u64| {
            NonNull::new(ptr::with_exposed_provenance_mut::<W>((top & ADDRESS) as usize * ALIGN))
        };
        // Acquire pairs with the release in `push`, for the link and for the block's last use.
        let popped = self.0.change(Acquire, |top| {
            // SAFETY: blocks stay mapped. If another thread has popped this one, what we read is
            // whatever its new owner wrote, and the count makes the exchange throw that away.
            let next = unsafe { block(top)?.as_ref() }.get();
            Some((top | ADDRESS).wrapping_add(1) | next & ADDRESS)
        });
        block(popped?)
    }
}

#[cfg(all(loom, test))]
mod model {
    use super::*;
    use loom::sync::{Arc, atomic::AtomicU64};

    word!(AtomicU64);

    #[repr(C, align(32))]
    struct Block(AtomicU64);

    #[test]
    fn loom_no_block_is_lost_or_popped_twice_when_the_top_comes_back() {
        loom::model(|| {
            let blocks = [(); 3].map(|()| Box::new(Block(AtomicU64::new(0))));
            let stack = Arc::new(Stack(AtomicU64::new(0)));
            // SAFETY: the blocks are aligned, and outlive every use of the stack.
            let push = |stack: &Stack<AtomicU64>, block| unsafe { stack.push(block) };
            blocks.iter().for_each(|block| push(&stack, NonNull::from(&block.0)));

            let rival = loom::thread::spawn({
                let stack = stack.clone();
                move || stack.pop()
            });
            let (first, second) = (stack.pop().unwrap(), stack.pop());
            push(&stack, first);

            let mut all = Vec::from_iter([second, rival.join().unwrap()].into_iter().flatten());
            all.extend(std::iter::from_fn(|| stack.pop()).take(4));
            let mut expected = blocks.each_ref().map(|block| NonNull::from(&block.0));
            all.sort();
            expected.sort();
            assert_eq!(all, expected);
        });
    }
}
