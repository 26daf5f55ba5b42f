//! A Rust table. This is all the code that is compiled once for each subject.

use super::calls::{Calls, Held, Init, Refused};
use super::mark::Mark;
use std::ptr;
use std::sync::OnceLock;
use tidstore::Id;
use tidstore::subject::Store;

/// The largest id that is created in a table that builds every entry below it.
const LARGEST_FILLED: Id = 1 << 20;

type DropHook = Box<dyn Fn(Mark) + Send + Sync>;

static ON_DROP: OnceLock<DropHook> = OnceLock::new();

/// From now on, tells `hook` of every value that a Rust table drops.
pub(crate) fn on_drop(hook: impl Fn(Mark) + Send + Sync + 'static) {
    ON_DROP.get_or_init(|| Box::new(hook));
}

/// One word, as small values are the ones that come to share a cache line.
#[derive(Default)]
pub(crate) struct Item(usize);

impl Item {
    fn held(&self) -> Held {
        Held { mark: Mark::from_word(self.0), address: Some(ptr::from_ref(self).addr()) }
    }
}

impl Drop for Item {
    fn drop(&mut self) {
        if let Some(hook) = ON_DROP.get() {
            hook(Mark::from_word(self.0));
        }
        // SAFETY: it is our own field. The write shows a dropped value that is still in use, even
        // where its memory does not come from `malloc`.
        unsafe {
            (&raw mut self.0).write_volatile(usize::from_ne_bytes([tidbench_heap::FREED; _]))
        };
    }
}

pub(crate) struct StoreCalls<S> {
    store: S,
    largest: Id,
}

impl<S: Store<Item>> StoreCalls<S> {
    pub(crate) fn new(store: S, fills_gaps: bool) -> Self {
        Self { store, largest: if fills_gaps { LARGEST_FILLED } else { Id::MAX } }
    }
}

impl<S: Store<Item>> Calls for StoreCalls<S> {
    fn get(&self, id: Id) -> Option<Held> {
        self.store.with(id, Item::held)
    }

    unsafe fn set(&self, id: Id, init: Init) -> Result<Held, Refused> {
        if id > self.largest {
            return Err(Refused);
        }
        self.store.with_or_create(id, || Item(init().word()), Item::held).map_err(|_| Refused)
    }

    unsafe fn clear(&self, id: Id) -> Result<(), Refused> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.store.remove(id) };
        Ok(())
    }

    fn each(&self, visitor: &mut dyn FnMut(Id, Mark)) {
        self.store.for_each(|id, item| visitor(id, item.held().mark));
    }

    unsafe fn own(&self, init: Init) -> Result<Held, Refused> {
        self.store.with_own(|| Item(init().word()), Item::held).map_err(|_| Refused)
    }
}
