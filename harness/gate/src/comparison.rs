//! What the gate is asked to compare.

use crate::rules::Rules;
use crate::side::Side;
use std::collections::BTreeMap;
use tidbench_results::{Cell, Key, Status};

/// Told how much work there is, and as each piece is done.
pub trait Progress {
    /// So many more pieces are to come.
    fn expect(&self, pieces: usize);
    /// One is done.
    fn step(&self);
}

/// What to compare.
pub struct Comparison {
    /// Before.
    pub base: Side,
    /// After.
    pub head: Side,
    /// The settings.
    pub rules: Rules,
    /// The seed of the ids. With a stored side it must be that run's.
    pub seed: u64,
    /// The workloads and strategies that the user named, each of which must be judged.
    pub named: Vec<String>,
    /// Whether to time even the cells that the suite does not, as the user has named their workload.
    pub times_every_cell: bool,
    /// The words of a command that compares the same two sides. Flags that select a cell are added to it.
    pub command: Vec<String>,
}

pub(crate) type Cells = BTreeMap<Key, Cell>;

pub(crate) fn is_ok(cells: &Cells, key: &Key) -> bool {
    cells.get(key).is_some_and(|cell| cell.status == Status::Ok)
}
