//! The ids that a race uses, in the order in which they are created.

use crate::probe::Probe;
use crate::table::Mark;
use itertools::Itertools;
use std::fmt;
use std::sync::Arc;
use tidbench_child::doing;
use tidbench_heap::activity;
use tidstore::Id;

/// Past the usual starting capacities, which go up to 4096.
const MOST_IDS: usize = 8256;
/// Enough for a table that is not seen to allocate, as one with a pool of its own is not.
const FEWEST_IDS: usize = 160;
/// Ids after the one that makes the table grow, so that both threads have some to create.
const SPARE_IDS: usize = 8;

#[derive(Clone)]
pub(crate) struct Layout {
    name: &'static str,
    pub(super) ids: Arc<[Id]>,
    /// How many of them are in the table at the start.
    pub(crate) filled: usize,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "starting from {} of up to {} {}", self.filled, self.ids.len(), self.name)
    }
}

impl Layout {
    /// For whatever a table sets up on first use.
    pub(crate) fn empty() -> Self {
        Self { name: "dense ids", ids: (0..2 * SPARE_IDS as Id).collect(), filled: 0 }
    }

    /// So few that the entry which a call is paused on is likely to be the next one reused.
    pub(crate) fn few() -> Self {
        Self { filled: 3, ..Self::empty() }
    }

    /// Keeps threads that run at full speed busy for long enough to meet.
    pub(crate) fn long() -> Self {
        Self { name: "dense ids", ids: (0..MOST_IDS as Id).collect(), filled: 6 }
    }

    /// Makes a table that is indexed by id grow at every other creation.
    pub(crate) fn leaping() -> Self {
        let leaps = (3..=16).flat_map(|power| [1 << power, (1 << power) + 1]);
        Self { name: "ids that leap to 2^16", ids: (0..6).chain(leaps).collect(), filled: 6 }
    }

    /// Makes a map's entries collide, and then makes it grow.
    pub(crate) fn scattered(probe: &Probe) -> Self {
        let mut ids = (0..2 * MOST_IDS as Id).collect_vec();
        probe.rng().shuffle(&mut ids);
        Self { name: "scattered ids", ids: ids[..MOST_IDS].into(), filled: 45 }.until_growth(probe)
    }

    /// A well-loaded table, in which removals move other entries about.
    pub(crate) fn crowded(probe: &Probe) -> Self {
        let all = Self::scattered(probe);
        let filled = all.ids.len() - 2 * SPARE_IDS;
        Self { filled, ..all }
    }

    fn dense(probe: &Probe) -> Self {
        Self::long().until_growth(probe)
    }

    /// The layouts that make every kind of table grow.
    pub(crate) fn growing(probe: &Probe) -> [Self; 3] {
        [Self::leaping(), Self::dense(probe), Self::scattered(probe)]
    }

    /// Drops the ids that come well after the first to make this table ask for a large block.
    fn until_growth(self, probe: &Probe) -> Self {
        /// More than any one entry takes.
        const LARGE_BYTES: u64 = 1024;
        let table = probe.about().by_id.then(|| probe.table());
        let grows = |(index, &id): (usize, &Id)| {
            doing(format_args!("setting id {id} after {index} {}", self.name));
            let before = activity().bytes;
            table.as_ref().map(|table| table.set(id, Mark::nth(index)));
            index >= self.filled + SPARE_IDS && activity().bytes - before >= LARGE_BYTES
                || !probe.within(0.2)
        };
        let needed =
            self.ids.iter().enumerate().position(grows).map_or(0, |index| index + SPARE_IDS);
        Self { ids: self.ids[..needed.clamp(FEWEST_IDS, self.ids.len())].into(), ..self }
    }
}
