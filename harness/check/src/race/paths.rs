//! Sequences of writes that take a table through its stages, and the places in them where races are likely.

use super::scenario::Op;
use fastrand::Rng;
use itertools::Itertools;
use tidstore::Id;

/// Past the usual starting capacities, which go up to 4096.
const MOST_DENSE: Id = 8256;
const MOST_SCATTERED: usize = 4200;
/// Enough to make a map shrink, or purge the marks of cleared entries.
const TURNOVER: usize = 300;
const WINDOW: usize = 6;

/// Writes to make on a new table, in order.
pub(super) struct Path {
    pub(super) writes: Vec<Op>,
    /// The writes that do something unusual, such as making the table grow.
    pub(super) turning_points: Vec<usize>,
    /// How many memory accesses come before each write. It is empty if that is not known.
    pub(super) accesses: Vec<u64>,
}

/// What is known about a table before its scenarios are generated.
#[derive(Default)]
pub(super) struct Terrain {
    pub(super) paths: Vec<Path>,
    /// Groups of ids that the table looks for in the same place.
    pub(super) collisions: Vec<Vec<Id>>,
    /// The numbers of live threads at which one more thread's first call does something unusual.
    pub(super) crowds: Vec<usize>,
    pub(super) has_costly_visits: bool,
}

/// Dense ids, scattered ids, ids that leap, and then for a table that can clear, two that shrink it.
pub(super) fn standard_writes(rng: &mut Rng, clears: bool, huge_ids: bool) -> Vec<Vec<Op>> {
    let mut scattered = (0..2 * MOST_DENSE).collect_vec();
    rng.shuffle(&mut scattered);
    // No allocation that is sized by a huge id succeeds, so a table must refuse it or be sparse.
    let powers = (3..=16).chain([40, 48, 63].into_iter().filter(|_| huge_ids));
    let leaping = (0..4).chain(powers.flat_map(|power| [1 << power, (1 << power) + 1]));
    let mut paths = vec![
        (0..MOST_DENSE).map(Op::Set).collect(),
        scattered[..MOST_SCATTERED].iter().copied().map(Op::Set).collect(),
        leaping.map(Op::Set).collect(),
    ];
    if clears {
        let ids = || 0..TURNOVER as Id;
        paths.push(ids().map(Op::Set).chain(ids().map(Op::Clear)).collect());
        let sliding = scattered
            .windows(WINDOW)
            .take(TURNOVER)
            .flat_map(|ids| [Op::Set(ids[WINDOW - 1]), Op::Clear(ids[0])]);
        paths.push(scattered[..WINDOW - 1].iter().copied().map(Op::Set).chain(sliding).collect());
    }
    paths
}

impl Terrain {
    /// For a table that has not been surveyed: it is taken to grow near powers of two.
    pub(super) fn guess(rng: &mut Rng, clears: bool) -> Self {
        let sizes = (0..=12)
            .flat_map(|power| [1 << power, 3 << power >> 2])
            .chain(0..32)
            .unique()
            .collect_vec();
        let path = |writes: Vec<Op>| Path {
            turning_points: sizes.iter().copied().filter(|&size| size < writes.len()).collect(),
            accesses: Vec::new(),
            writes,
        };
        let paths = standard_writes(rng, clears, false).into_iter().map(path).collect();
        Self { paths, crowds: vec![0, 1, 2, 4, 8, 16], ..Self::default() }
    }
}
