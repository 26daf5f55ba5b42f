#![doc = include_str!("../README.md")]

use tidstore::raw::sync::UNDER_LOOM;
use tidstore::raw::{Lazy, Slot, Value, Zeroed, visit_slots};
use tidstore::{Id, Refusal, Strategy};

/// A table on [`Segmented`].
pub type Table<T> = tidstore::Table<T, Segmented>;

/// Entries per level. A byte of the id picks one, which takes no masking.
const WIDTH: usize = if UNDER_LOOM { 4 } else { 256 };
const CHUNK_IDS: Id = WIDTH as Id;
const DIRECTORY_IDS: Id = CHUNK_IDS * CHUNK_IDS;

type Chunk = [Slot; WIDTH];
type Directory = [Lazy<Chunk>; WIDTH];

/// A tree of chunks, whose first directory lies in the table itself.
pub struct Segmented {
    near: Directory,
    /// The other directories. Its first entry is unused.
    far: Lazy<[Lazy<Directory>; WIDTH]>,
}

impl Default for Segmented {
    fn default() -> Self {
        Self { near: Zeroed::zeroed(), far: Lazy::new() }
    }
}

/// The entry for `id` in a level whose entries each span `span` ids.
#[inline(always)]
fn entry<T>(level: &[T; WIDTH], id: Id, span: Id) -> &T {
    &level[(id / span) as usize % WIDTH]
}

impl Segmented {
    #[inline(always)]
    fn slot(&self, id: Id) -> Option<&Slot> {
        let chunk = if id < DIRECTORY_IDS {
            entry(&self.near, id, CHUNK_IDS).get()?
        } else {
            let directory =
                self.far.get()?.get(usize::try_from(id / DIRECTORY_IDS).ok()?)?.get()?;
            entry(directory, id, CHUNK_IDS).get()?
        };
        Some(entry(chunk, id, 1))
    }
}

/// The entries of `level` that exist, each with its first id.
fn present<T>(level: &[Lazy<T>], first: Id, span: Id) -> impl Iterator<Item = (Id, &T)> {
    level.iter().zip(0..).filter_map(move |(entry, n)| Some((first + n * span, entry.get()?)))
}

// SAFETY: an id has one slot for ever, and the slot picks one winner and orders its publication.
unsafe impl Strategy for Segmented {
    const NAME: &'static str = "segmented";
    const ABOUT: &'static str = "chunks allocated on demand, with lock-free reads and creation";
    const MAX_ID: Id = DIRECTORY_IDS * WIDTH as Id - 1;

    #[inline(always)]
    fn get(&self, id: Id) -> Option<Value> {
        self.slot(id)?.get()
    }

    #[inline]
    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        let directory = match id / DIRECTORY_IDS {
            0 => &self.near,
            far => self.far.get_or_zeroed()?[far as usize].get_or_zeroed()?,
        };
        Ok(entry(entry(directory, id, CHUNK_IDS).get_or_zeroed()?, id, 1).publish(value))
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.slot(id)?.take()
    }

    #[inline]
    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        let far = self.far.get().into_iter().flat_map(|far| present(far, 0, DIRECTORY_IDS));
        for (first, directory) in [(0, &self.near)].into_iter().chain(far) {
            for (first, chunk) in present(directory, first, CHUNK_IDS) {
                visit_slots(chunk, first, &mut each);
            }
        }
    }
}
