//! The values that hazards store.

use memmap2::{Mmap, MmapOptions};
use std::ffi::c_void;
use std::sync::LazyLock;
use std::{fmt, ptr};
use tidbench_heap::{FREED, UNWRITTEN};

/// How many different marks there are.
const MARKS: usize = 1 << 22;
/// Marks are aligned as `malloc`'s blocks are, so a table may keep flags in their low bits.
const SPACING: usize = 16;

/// Real addresses that nobody may write to or free, as a table does not own its values.
static REGION: LazyLock<Mmap> = LazyLock::new(|| {
    let region = MmapOptions::new().len((MARKS + 1) * SPACING).map_anon();
    region.and_then(|region| region.make_read_only()).expect("there is address space for marks")
});

/// A value's identity: what was stored, or whatever a table gave back in its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Mark(usize);

impl Mark {
    pub(crate) fn nth(number: usize) -> Self {
        Self(REGION.as_ptr().addr() + (number % MARKS + 1) * SPACING)
    }

    /// `None` for something that no hazard stores.
    pub(crate) fn number(self) -> Option<usize> {
        let offset = self.0.wrapping_sub(Self::nth(0).0);
        (offset < MARKS * SPACING && offset.is_multiple_of(SPACING)).then_some(offset / SPACING)
    }

    pub(crate) fn from_word(word: usize) -> Self {
        Self(word)
    }

    pub(crate) fn word(self) -> usize {
        self.0
    }

    pub(crate) fn pointer(self) -> *mut c_void {
        ptr::without_provenance_mut(self.0)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.number(), self.0.to_ne_bytes()) {
            (Some(number), _) => write!(f, "value {number}"),
            (_, [0, 0, 0, 0, 0, 0, 0, 0]) => f.write_str("NULL"),
            (_, [FREED, .., FREED]) => f.write_str("the contents of freed memory"),
            (_, [UNWRITTEN, .., UNWRITTEN]) => {
                f.write_str("memory that is uninitialised or past the end of its block")
            }
            _ => write!(f, "the stray word {:#x}", self.0),
        }
    }
}

/// What a slot holds, for a message.
pub(crate) fn or_nothing(mark: Option<Mark>) -> impl fmt::Display {
    fmt::from_fn(move |f| match mark {
        Some(mark) => write!(f, "{mark}"),
        None => f.write_str("nothing"),
    })
}
