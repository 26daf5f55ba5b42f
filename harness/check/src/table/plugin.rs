//! A plug-in's table, with nothing in between that could hide a fault.

use super::calls::{Calls, Held, Init, Refused};
use super::mark::Mark;
use crate::thread_ids;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use tidstore::Id;
use tidstore_plugin::RawTable;

pub(crate) struct PluginCalls(pub(crate) RawTable);

impl Calls for PluginCalls {
    fn get(&self, id: Id) -> Option<Held> {
        let value = self.0.get(id);
        (!value.is_null()).then(|| Held { mark: Mark::from_word(value.addr()), address: None })
    }

    unsafe fn set(&self, id: Id, init: Init) -> Result<Held, Refused> {
        let mark = init();
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.set(id, mark.pointer()) }
            .then_some(Held { mark, address: None })
            .ok_or(Refused)
    }

    unsafe fn clear(&self, id: Id) -> Result<(), Refused> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.set(id, ptr::null_mut()) }.then_some(()).ok_or(Refused)
    }

    fn each(&self, visitor: &mut dyn FnMut(Id, Mark)) {
        self.0.each(|id, value| visitor(id, Mark::from_word(value.addr())));
    }

    unsafe fn own(&self, init: Init) -> Result<Held, Refused> {
        if !self.0.has_own() {
            let id = thread_ids::id();
            // SAFETY: the caller makes the same promise.
            return self.get(id).map_or_else(|| unsafe { self.set(id, init) }, Ok);
        }
        let (slot, ours) = (self.0.own().ok_or(Refused)?, init());
        // SAFETY: the table gave this thread the slot just now.
        let earlier = unsafe { slot.as_ref() }.compare_exchange(
            ptr::null_mut(),
            ours.pointer(),
            AcqRel,
            Acquire,
        );
        let mark = earlier.map_or_else(|earlier| Mark::from_word(earlier.addr()), |_| ours);
        Ok(Held { mark, address: Some(slot.addr().get()) })
    }
}
