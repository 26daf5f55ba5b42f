//! The cells of the caller's ids.

use std::ffi::c_void;
use std::sync::atomic::AtomicPtr;
use tidstore::{Id, Refusal, Table, Uncached};
use tidstore_adaptive::Adaptive;

/// C overwrites and clears slots while others read them, so each id's value is a cell that stays.
pub(crate) type Cell = AtomicPtr<c_void>;

/// Counters and kernel ids are below this, and come in runs. Larger ids are handles, which do not.
const SMALL_IDS: Id = 1 << 22;
/// Neighbouring small ids share a row, which leaves the index an eighth of its size and in the cache.
const ROW: Id = 8;

#[derive(Default)]
pub(crate) struct ById {
    rows: Table<[Cell; ROW as usize], Uncached<Adaptive>>,
    large: Table<Cell, Uncached<Adaptive>>,
}

impl ById {
    #[inline(always)]
    pub(crate) fn get(&self, id: Id) -> Option<&Cell> {
        if id < SMALL_IDS {
            Some(&self.rows.get(id / ROW)?[(id % ROW) as usize])
        } else {
            self.large.get(id)
        }
    }

    pub(crate) fn get_or_create(&self, id: Id) -> Result<&Cell, Refusal> {
        if id < SMALL_IDS {
            Ok(&self.rows.get_or_create(id / ROW, Default::default)?[(id % ROW) as usize])
        } else {
            self.large.get_or_create(id, Cell::default)
        }
    }

    pub(crate) fn for_each(&self, mut each: impl FnMut(Id, &Cell)) {
        self.rows.for_each(|row, cells| {
            cells.iter().zip(row * ROW..).for_each(|(cell, id)| each(id, cell))
        });
        self.large.for_each(each);
    }
}
