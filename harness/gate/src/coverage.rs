//! Whether the gate judged all that it was asked to.

use crate::rules::Rules;
use itertools::Itertools;
use tidbench_results::{Cell, Verdict, metric};

/// Cells that the head dropped without a rule that accepts it.
pub(crate) fn removed(cells: &[Cell], rules: &Rules) -> Option<String> {
    let is_dropped = |cell: &&Cell| cell.verdict == Some(Verdict::Removed);
    let mut dropped = cells.iter().filter(is_dropped).filter(|c| rules.accepted(&c.key).is_none());
    let first = &dropped.next()?.key;
    Some(format!(
        "the head lacks {} of the base's cells, such as {first}; select the cells that the base was \
         measured with, or accept their removal in a rule",
        dropped.count() + 1
    ))
}

/// The workloads and strategies that the user `named` and on which the gate has no evidence.
pub(crate) fn unjudged_names(cells: &[Cell], named: &[String]) -> Vec<String> {
    let is_judged = |name: &String| {
        let mut named =
            cells.iter().filter(|cell| [&cell.key.workload, &cell.key.strategy].contains(&name));
        named.any(|cell| !cell.evidence.is_empty())
    };
    let unjudged = named.iter().filter(|name| !is_judged(name));
    unjudged
        .map(|name| format!("{name} was named, but none of its cells ran on both sides"))
        .collect()
}

/// A few cells are always too noisy to decide. When most are, finding no slowdown says little.
pub(crate) fn too_noisy(cells: &[Cell]) -> Option<String> {
    let changes = cells.iter().flat_map(|cell| &cell.changes);
    let times = changes.filter(|change| change.metric == metric::NS_PER_OP).collect_vec();
    let undecided = times.iter().filter(|time| time.verdict == Verdict::Inconclusive).count();
    (2 * undecided > times.len()).then(|| {
        format!(
            "the machine was too noisy to decide {undecided} of the {} timed cells",
            times.len()
        )
    })
}
