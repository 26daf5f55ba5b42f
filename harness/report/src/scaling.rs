//! The cells that show how a table's cost grows with the number of threads.

use crate::run::Run;
use itertools::Itertools;
use std::cmp::Reverse;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::{Cell, Key};

/// The most threads that tidbench runs. Larger tables are in the plots of memory against ids.
const MOST_THREADS: u32 = 10_000;
/// Fewer points than this are no curve.
const FEWEST_POINTS: usize = 3;

pub const CAVEAT: &str = "With more threads than cores, a time is the thread's own CPU time. It \
    shows what the table costs at that size, and cannot show contention between cores.";

/// One cost, against the number of threads that have a value in the table: the cells' `ids`.
pub struct Cost {
    pub title: &'static str,
    pub per: &'static str,
    pub metric: &'static str,
    workload: &'static str,
    /// Whether all those threads run the workload. Otherwise one thread does.
    all_run: bool,
}

pub const COSTS: [Cost; 4] = [
    Cost {
        title: "Own slot",
        per: "time per access",
        metric: NS_PER_OP,
        workload: "own",
        all_run: true,
    },
    Cost {
        title: "First call",
        per: "time per new thread",
        metric: NS_PER_OP,
        workload: "first-call",
        all_run: false,
    },
    Cost {
        title: "Visit",
        per: "time per value",
        metric: NS_PER_OP,
        workload: "scan",
        all_run: false,
    },
    Cost {
        title: "Memory",
        per: "memory held",
        metric: BYTES,
        workload: "first-call",
        all_run: false,
    },
];

impl Cost {
    /// The setting of the other axes that has the most points, and its cells.
    pub fn curve<'a>(&self, run: &'a Run) -> Option<(Key, Vec<&'a Cell>)> {
        let cells = run.measurements().filter(|Cell { key, .. }| {
            key.workload == self.workload
                && key.ids.is_some_and(|ids| ids <= MOST_THREADS)
                && key.threads == if self.all_run { key.ids } else { Some(1) }
        });
        let settings =
            cells.into_group_map_by(|cell| Key { ids: None, threads: None, ..cell.key.group() });
        let points = |cells: &[&Cell]| cells.iter().map(|cell| cell.key.ids).unique().count();
        let curves = settings.into_iter().filter(|(_, cells)| points(cells) >= FEWEST_POINTS);
        curves.min_by_key(|(setting, cells)| (Reverse(points(cells)), setting.clone()))
    }
}
