//! What got worse, in a user's words.

use itertools::Itertools;
use tidbench_measure::workload;
use tidbench_results::key::{AXES, Axis};
use tidbench_results::{Cell, CellKind, Change, Key, Verdict, metric};

/// One sentence about a regressed cell. `all` are the cells of the whole comparison.
pub(crate) fn of(cell: &Cell, all: &[Cell]) -> Option<String> {
    let size = |change: &Change| change.ratio.as_ref().map_or(f64::INFINITY, |ratio| ratio.value);
    let regressions = cell.changes.iter().filter(|change| change.verdict == Verdict::Regressed);
    let change = regressions.max_by(|a, b| size(a).total_cmp(&size(b)))?;
    let (key, detail) = (&cell.key, cell.detail.as_deref().unwrap_or_default());
    let workload = workload::find(&key.workload).ok().filter(|_| cell.kind() == CellKind::Timing);
    let what = workload.map_or(&*key.workload, |workload| workload.operations);
    let place = place(key);
    let [base, head] = [change.base, change.head].map(Option::unwrap_or_default);
    let [before, after, rise] =
        [base, head, head - base].map(|figure| metric::declared(&change.metric).unit.show(figure));
    Some(match (cell.kind(), change.metric.as_str()) {
        (CellKind::Property, _) if !cell.is_fault() => {
            format!("the table no longer has the property {what}: {detail}")
        }
        (CellKind::Hazard | CellKind::Property, _) => {
            format!("a new fault, found by {what}: {detail}")
        }
        (_, metric::NS_PER_OP)
            if key.threads > Some(1) && key.workload == "own" && shares_lines(cell, all) =>
        {
            format!("own slots now share a cache line: {} slower{place}", by(size(change)))
        }
        (_, metric::NS_PER_OP) => {
            format!("{what}: {} slower{place}, {after} against {before}", by(size(change)))
        }
        (_, metric::STALL_NS) => format!("{what} now stall for {after}{place}, against {before}"),
        // Rounding would hide most of a small rise.
        (_, name) if (1.0..1.1).contains(&size(change)) => {
            format!("{what}: {name} rose by {rise} to {after}{place}")
        }
        (_, name) if change.base.is_some() => {
            format!("{what}: {name} rose from {before} to {after}{place}")
        }
        (_, name) if change.head.is_some() => {
            format!("{what}: {name} is {after}{place}, over its budget")
        }
        _ => format!("{what}{place}: it {}", change.detail.as_deref().unwrap_or_default()),
    })
}

fn by(ratio: f64) -> String {
    if ratio < 2.0 { format!("{:.0}%", 100.0 * (ratio - 1.0)) } else { format!("{ratio:.1}x") }
}

fn shares_lines(cell: &Cell, all: &[Cell]) -> bool {
    let mut ours = all.iter().filter(|other| other.key.strategy == cell.key.strategy);
    ours.any(|other| {
        other.key.workload == "no-false-sharing" && other.verdict == Some(Verdict::Regressed)
    })
}

/// The settings that set a cell apart from one thread on a small table.
fn place(key: &Key) -> String {
    const FEW_IDS: u32 = 64;
    let ids = key.ids.filter(|&ids| ids > FEW_IDS);
    let pattern = key.pattern.as_deref().filter(|&name| name != "dense");
    let parts = [
        key.threads.filter(|&threads| threads > 1).map(|threads| format!(" on {threads} threads")),
        match (key.workload.as_str(), pattern) {
            ("first-call", _) => key.ids.map(|ids| format!(" with {ids} threads alive")),
            (_, Some(pattern)) => {
                key.ids.map(|ids| format!(" with {ids} ids of the pattern {pattern}"))
            }
            (_, None) => ids.map(|ids| format!(" with {ids} ids")),
        },
        key.tables.map(|tables| format!(" over {tables} tables in turn")),
    ];
    parts.into_iter().flatten().join("")
}

/// The flags that select just this cell.
pub(crate) fn flags(key: &Key) -> Vec<String> {
    let workload = workload::find(&key.workload).ok();
    // A default that the key leaves out is named too, or the suite's other values would come back.
    let value = |axis: &Axis| {
        if workload.is_some_and(|it| it.has(axis)) { axis.of(key) } else { (axis.get)(key) }
    };
    let axes = AXES.iter().filter_map(|axis| Some((axis.flag(), value(axis)?.to_string())));
    let named = [("strategy", &key.strategy), ("workload", &key.workload)];
    let named = named.map(|(flag, name)| (flag.to_owned(), name.clone()));
    named.into_iter().chain(axes).flat_map(|(flag, value)| [format!("--{flag}"), value]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use tidbench_results::{Metric, Origin, Status};

    #[test]
    fn a_small_rise_is_not_rounded_away() {
        let cause = |base: f64, head: f64| {
            let key = Key { workload: "lookup".into(), strategy: "ours".into(), ..Key::default() };
            let change = Change {
                base: Some(base),
                head: Some(head),
                ratio: Some(Metric::exact(head / base)),
                ..crate::exact::change(metric::BYTES, Verdict::Regressed, None)
            };
            of(&Cell { changes: vec![change], ..Cell::new(key, Origin::Plugin, Status::Ok) }, &[])
        };
        assert_eq!(cause(204_800.0, 204_816.0).unwrap(), "lookups: bytes rose by 16 B to 200 KiB");
        assert_eq!(cause(100.0, 200.0).unwrap(), "lookups: bytes rose from 100 B to 200 B");
    }
}
