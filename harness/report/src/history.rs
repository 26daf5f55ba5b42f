//! Telling the runs to present from the older ones that they replace.

use crate::run::Run;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::HashMap;

/// Indices of the runs to present, in order. `runs` are oldest first. A run is history once later
/// commits have measured most of its cells again, with the same command on the same hardware.
pub fn current(runs: &[Run]) -> Vec<usize> {
    let mut newest = HashMap::new();
    let mut current = Vec::new();
    for (index, run) in runs.iter().enumerate().rev() {
        let commit = &run.results.build.commit;
        let seen: &mut HashMap<_, _> = newest.entry((run.hardware(), run.kind)).or_default();
        let replaced =
            run.cells().filter(|cell| *seen.entry(&cell.key).or_insert(commit) != commit);
        if replaced.count() * 2 <= run.results.cells.len() {
            current.push(index);
        }
    }
    current.sort_by_key(|&index| (runs[index].kind, Reverse(runs[index].results.cells.len())));
    current
}

/// For each kind of machine that measured several commits, its runs by commit, oldest first.
pub fn timelines(runs: &[Run]) -> Vec<Vec<Vec<&Run>>> {
    let measuring = runs.iter().filter(|run| run.measurements().next().is_some());
    let machines = measuring.into_group_map_by(|run| run.hardware()).into_iter();
    let timelines = machines.sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, runs)| {
        let mut by_commit = runs.iter().copied().into_group_map_by(|run| &run.results.build.commit);
        runs.iter().filter_map(|run| by_commit.remove(&run.results.build.commit)).collect_vec()
    });
    timelines.filter(|commits| commits.len() > 1).collect()
}
