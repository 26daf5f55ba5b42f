//! A table that shows each value to a function as its thread exits.

use crate::iter::Iter;
use crate::values::Values;
use std::alloc::{handle_alloc_error, Layout};
use std::convert::Infallible;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;
use tidstore_base::thread::{self, ExitHook};
use tidstore_base::{ReentrantLock, Slot, State};

/// A [`ThreadLocal`](crate::ThreadLocal) with a hook, which each thread that used it calls with its value
/// as it exits. The value then passes to a new thread, so the hook should leave it fit for one.
///
/// ```
/// use std::cell::Cell;
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
/// use tidstore_local::WithExitHook;
///
/// static TOTAL: AtomicU64 = AtomicU64::new(0);
/// let calls = WithExitHook::new(|mine: &Cell<u64>| {
///     TOTAL.fetch_add(mine.take(), Relaxed);
/// });
/// std::thread::scope(|scope| scope.spawn(|| calls.get_or_default().set(3)).join().unwrap());
/// assert_eq!(TOTAL.load(Relaxed), 3);
/// ```
///
/// The hook runs on one thread at a time, and never once the table has been dropped. It runs among or
/// after the thread's `thread_local!` destructors: `join` waits for it, but the end of a `thread::scope`
/// does not, and the main thread may never run it. A panic in it aborts the process.
///
/// Dropping the table, `into_values` and `without_exits` wait for a running hook, so do not call them while
/// holding a lock that the hook takes.
///
/// There is no `iter_mut`, because a thread may exit and call the hook at any time.
pub struct WithExitHook<T: Send + 'static>(Arc<Shared<T>>);

/// What exiting threads reach, through a weak pointer.
struct Shared<T> {
    values: Values<T>,
    hook: Box<dyn Fn(&T) + Send + Sync>,
    /// Held while the hook runs, and while the values are taken out.
    lock: ReentrantLock,
    /// The table has been dropped. If its own hook did that, the values are still there.
    is_dropped: AtomicBool,
}

impl<T: Send> ExitHook for Shared<T> {
    fn on_exit(&self) {
        self.lock.hold(|| {
            let slot = self.values.ready_slot().filter(|_| !self.is_dropped.load(Relaxed));
            let Some(slot) = slot else { return };
            // SAFETY: the value is this thread's, and only `take_values` removes it. The lock keeps that
            // out on other threads, and on this one it refuses.
            unsafe {
                (self.hook)(&*Values::place(slot));
                slot.set(State::Left);
            }
        });
    }
}

impl<T: Send + 'static> WithExitHook<T> {
    /// An empty table.
    pub fn new(hook: impl Fn(&T) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared {
            values: Values::new(),
            hook: Box::new(hook),
            lock: ReentrantLock::default(),
            is_dropped: AtomicBool::new(false),
        }))
    }

    /// The calling thread's value, if one of the calls below has given it one.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.0.values.get()
    }

    /// The calling thread's value, made by `create` if it has none and inherits none.
    #[inline]
    pub fn get_or(&self, create: impl FnOnce() -> T) -> &T {
        self.get_or_try(|| Ok::<T, Infallible>(create())).unwrap_or_else(|never| match never {})
    }

    /// The same, for a `create` that may fail. Nothing is stored then.
    #[inline]
    pub fn get_or_try<E>(&self, create: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        match self.0.values.get_quickly() {
            Some(value) => Ok(value),
            None => self.0.values.get_or_create(create, |slot| self.watch_this_thread(slot)),
        }
    }

    /// The same, with the default for a new value.
    #[inline]
    pub fn get_or_default(&self) -> &T
    where
        T: Default,
    {
        self.get_or(T::default)
    }

    fn watch_this_thread(&self, slot: Slot) {
        let shared = Arc::downgrade(&self.0);
        thread::call_at_exit(shared, Some(slot))
            .unwrap_or_else(|_| handle_alloc_error(Layout::new::<T>()));
    }

    /// The values of all threads, also those that have exited, in no set order.
    pub fn iter(&self) -> Iter<'_, T>
    where
        T: Sync,
    {
        Iter::new(&self.0.values)
    }

    /// Runs `work` while the hook runs on no other thread. A total that the hook adds to, plus what
    /// [`WithExitHook::iter`] gives, then counts every thread once.
    pub fn without_exits<R>(&self, work: impl FnOnce() -> R) -> R {
        self.0.lock.hold(work)
    }

    /// The values of all threads, in no set order. The hook is not called again.
    ///
    /// # Panics
    ///
    /// If it is called from this table's own hook, which is still using a value.
    pub fn into_values(mut self) -> Vec<T> {
        self.take_values().expect("`into_values` was called from the table's own exit hook")
    }

    /// `None` inside the hook.
    fn take_values(&mut self) -> Option<Vec<T>> {
        let Shared { values, lock, .. } = &*self.0;
        // SAFETY: `&mut self` excludes every user of the values but the hook, and the lock excludes that.
        let take_all = || values.filled().map(|slot| unsafe { Values::take(slot) }).collect();
        (!lock.is_held_by_caller()).then(|| lock.hold(take_all))
    }
}

impl<T: Send + 'static> Drop for WithExitHook<T> {
    fn drop(&mut self) {
        // An exiting thread may keep `Shared` alive a little longer, so the values are dropped here.
        let values = self.take_values();
        self.0.is_dropped.store(true, Relaxed);
        drop(values);
    }
}

impl<T: Send + fmt::Debug + 'static> fmt::Debug for WithExitHook<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WithExitHook").field("local_data", &self.get()).finish()
    }
}
