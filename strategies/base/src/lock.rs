//! The lock that keeps a table's exit hook apart from its visits and its destruction.

use crate::sanitizer;
use crate::sync::{AtomicUsize, Mutex};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::PoisonError;

const NOBODY: usize = 0;

#[cfg(not(all(loom, test)))]
thread_local!(static MARK: u8 = const { 0 });
#[cfg(all(loom, test))]
loom::thread_local!(static MARK: Box<u8> = Box::new(0));

/// A number that no other running thread has.
fn this_thread() -> usize {
    MARK.with(|mark| mark as &u8 as *const u8 as usize)
}

/// A lock that its holder may take again, as a hook or a visitor may use its own table. The standard
/// library's is not stable yet.
pub struct ReentrantLock {
    mutex: Mutex<()>,
    /// Relaxed throughout: a thread only asks whether this is itself, which no other thread can store.
    holder: AtomicUsize,
    /// A process may have several copies of this crate, and all must know a thread by one number.
    this_thread: fn() -> usize,
}

impl Default for ReentrantLock {
    fn default() -> Self {
        Self { mutex: Mutex::new(()), holder: AtomicUsize::new(NOBODY), this_thread }
    }
}

impl ReentrantLock {
    /// Whether the calling thread is inside [`ReentrantLock::hold`].
    pub fn is_held_by_caller(&self) -> bool {
        self.holder.load(Relaxed) == (self.this_thread)()
    }

    /// Runs `work` while no other thread holds the lock.
    pub fn hold<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Leave<'a>(&'a ReentrantLock);

        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                self.0.holder.store(NOBODY, Relaxed);
                sanitizer::release(self.0);
            }
        }

        if self.is_held_by_caller() {
            return work();
        }
        let _locked = self.mutex.lock().unwrap_or_else(PoisonError::into_inner);
        sanitizer::acquire(self);
        self.holder.store((self.this_thread)(), Relaxed);
        let _leave = Leave(self);
        work()
    }
}

#[cfg(all(loom, test))]
mod model {
    use super::*;
    use loom::cell::UnsafeCell;

    #[test]
    fn loom_the_holder_gets_in_again_and_nobody_else_does() {
        loom::model(|| {
            let (lock, count) =
                &*Box::leak(Box::new((ReentrantLock::default(), UnsafeCell::new(0))));
            // SAFETY: it is called only under the lock, and loom checks that this orders the calls.
            let add =
                || count.with_mut(|count| unsafe { std::mem::replace(&mut *count, *count + 1) });
            let add_twice = move || lock.hold(|| (lock.hold(add), add()));
            let rival = loom::thread::spawn(add_twice);
            let mut seen = [add_twice(), rival.join().unwrap()];
            seen.sort_unstable();
            assert_eq!(seen, [(0, 1), (2, 3)]);
        });
    }
}
