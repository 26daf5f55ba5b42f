//! Verdicts on what is counted, not timed.

use crate::rules::{Rules, exact_metrics};
use tidbench_results::metric::{Declaration, Follows};
use tidbench_results::{Cell, Change, Metric, Origin, Status, Verdict, metric};

pub(crate) const STATUS: &str = "status";

pub(crate) fn change(metric: &str, verdict: Verdict, detail: impl Into<Option<String>>) -> Change {
    Change {
        metric: metric.into(),
        base: None,
        head: None,
        ratio: None,
        verdict,
        detail: detail.into(),
    }
}

/// What the two statuses say, unless both sides ran and ended alike.
pub(crate) fn status(base: Option<&Cell>, head: Option<&Cell>) -> Option<Change> {
    let real_ids = base.or(head).is_some_and(|cell| cell.key.has_real_ids());
    let rank = |cell: Option<&Cell>| match cell?.status {
        Status::Unsupported | Status::Unjudged => None,
        Status::Ok => Some(0),
        Status::Refused => Some(u8::from(!real_ids)),
        Status::Wrong | Status::Crashed | Status::Hung => Some(2),
    };
    let is_unjudged = [base, head].into_iter().flatten().find(|c| c.status == Status::Unjudged);
    let verdict = match (rank(base), rank(head)) {
        // There is nothing to compare a new cell with, but it must not arrive broken.
        (None, Some(2)) => Verdict::Regressed,
        _ if is_unjudged.is_some() && head.is_some() => Verdict::Unjudged,
        (None, None) => Verdict::Skipped,
        (None, Some(_)) => Verdict::Added,
        (Some(0), None) if head.is_some() => Verdict::Unjudged,
        (Some(_), None) => Verdict::Removed,
        (before, after) if after > before => Verdict::Regressed,
        (before, after) if after < before => Verdict::Improved,
        _ => return None,
    };
    let word = |cell: Option<&Cell>| cell.map_or("absent".into(), |cell| cell.status.to_string());
    let why = is_unjudged
        .or(head)
        .and_then(|cell| cell.detail.as_ref())
        .map_or(String::new(), |why| format!(": {why}"));
    Some(change(STATUS, verdict, format!("was {}, is {}{why}", word(base), word(head))))
}

/// The verdict on a ratio that has no uncertainty.
fn judge(base: f64, head: f64, threshold: f64) -> Verdict {
    if head > base * (1.0 + threshold) {
        Verdict::Regressed
    } else if head * (1.0 + threshold) < base {
        Verdict::Improved
    } else {
        Verdict::Same
    }
}

/// A change for each figure that both sides have. Each side is one or more measurements of the
/// cell; if they disagree, only a change that all of them show counts.
pub(crate) fn figures(
    base: &[Cell],
    head: &[Cell],
    rules: &Rules,
    same_toolchain: bool,
) -> Vec<Change> {
    let cell = &head[0];
    let range = |cells: &[Cell], name| {
        let values = || cells.iter().filter_map(|cell| cell.value(name));
        values().reduce(f64::min).zip(values().reduce(f64::max))
    };
    let compare = |declared: &Declaration| {
        let name = declared.name;
        let ((base_least, base_most), (head_least, head_most)) =
            range(base, name).zip(range(head, name))?;
        // A stored base was measured once, and may have wavered as much as the head does.
        let waver = if base.len() == 1 { head_most - head_least } else { 0.0 };
        let (base_least, base_most) = (base_least - waver, base_most + waver);
        let threshold = rules.threshold(&cell.key, name);
        let (before, after) = match judge(base_least, head_most, threshold) {
            Verdict::Improved => (base_least, head_most),
            _ if head_least > base_most => (base_most, head_least),
            // The ranges overlap, or lie within the threshold of each other.
            _ => (base_least.max(head_least), base_least.max(head_least).min(head_most)),
        };
        let (from, to) = if declared.higher_is_better { (after, before) } else { (before, after) };
        let mut found = change(name, judge(from, to, threshold), None);
        let follows_toolchain = match declared.follows_compiler {
            Follows::InRustTables => cell.origin != Origin::Plugin,
            follows => follows == Follows::Always,
        };
        if found.verdict != Verdict::Same && follows_toolchain && !same_toolchain {
            found = change(
                name,
                Verdict::Inconclusive,
                "the two sides come from different toolchains".to_owned(),
            );
        }
        Some(Change {
            base: Some(before),
            head: Some(after),
            ratio: (before > 0.0).then(|| Metric::exact(after / before)),
            ..found
        })
    };
    exact_metrics()
        .filter(|declared| declared.name == metric::RING_SIZE || !cell.key.has_real_ids())
        .filter_map(compare)
        .collect()
}

/// Evidence against `head` for each budget that it exceeds, or that it works without a figure for.
pub(crate) fn over_budget(head: &Cell, rules: &Rules) -> Vec<Change> {
    let over = |name| {
        let budget = rules.budget(&head.key, name)?;
        let Some(value) = head.value(name) else {
            let needs_gpu = [metric::RING_SIZE, metric::SIGNALS_CREATED].contains(&name);
            let applies = head.hazard.is_none() && (!needs_gpu || head.key.pool.is_some());
            let why = format!("it has a budget for {name}, which was not measured");
            return (applies && head.status == Status::Ok)
                .then(|| change(name, Verdict::Unjudged, why));
        };
        (value > budget).then(|| Change {
            head: Some(value),
            ..change(name, Verdict::Regressed, format!("over its budget of {budget}"))
        })
    };
    exact_metrics().map(|declared| declared.name).filter_map(over).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use tidbench_results::Key;
    use {Status::*, Verdict::*};

    fn cell(pattern: &str, status: Status) -> Cell {
        Cell::new(Key { pattern: Some(pattern.into()), ..Key::default() }, Origin::Bundled, status)
    }

    fn measured(name: &str, values: &[f64]) -> Vec<Cell> {
        values
            .iter()
            .map(|&value| Cell {
                metrics: [(name.into(), Metric::exact(value))].into(),
                ..cell("dense", Ok)
            })
            .collect()
    }

    fn verdict(name: &str, base: &[f64], head: &[f64], same_toolchain: bool) -> Verdict {
        figures(&measured(name, base), &measured(name, head), &Rules::default(), same_toolchain)[0]
            .verdict
    }

    #[test]
    fn statuses() {
        let verdict = |pattern, base: Option<Status>, head: Option<Status>| {
            status(base.map(|s| cell(pattern, s)).as_ref(), head.map(|s| cell(pattern, s)).as_ref())
                .map(|change| change.verdict)
        };
        for worse in [Refused, Wrong, Crashed, Hung] {
            assert_eq!(verdict("dense", Some(Ok), Some(worse)), Some(Regressed));
            assert_eq!(verdict("dense", Some(worse), Some(Ok)), Some(Improved));
            assert_eq!(verdict("dense", Some(worse), Some(worse)), None);
        }
        assert_eq!(verdict("dense", Some(Refused), Some(Crashed)), Some(Regressed));
        assert_eq!(verdict("dense", None, Some(Ok)), Some(Added));
        assert_eq!(verdict("dense", None, Some(Hung)), Some(Regressed));
        assert_eq!(verdict("dense", Some(Ok), None), Some(Removed));
        assert_eq!(verdict("dense", Some(Ok), Some(Unsupported)), Some(Verdict::Unjudged));
        assert_eq!(verdict("dense", Some(Status::Unjudged), Some(Ok)), Some(Verdict::Unjudged));
        assert_eq!(verdict("dense", Some(Unsupported), Some(Unsupported)), Some(Skipped));
        assert_eq!(verdict("os", Some(Ok), Some(Refused)), None);
        assert_eq!(verdict("os", Some(Ok), Some(Wrong)), Some(Regressed));
    }

    #[test]
    fn the_smallest_rises_count_also_from_zero() {
        assert_eq!(verdict("allocations", &[0.0], &[1.0], true), Regressed);
        assert_eq!(verdict("allocations", &[5000.0], &[5001.0], true), Regressed);
        assert_eq!(verdict("instructions", &[100.0], &[101.0], true), Regressed);
        assert_eq!(verdict("instructions", &[100.0], &[100.1], true), Same);
        assert_eq!(verdict("bytes", &[0.0], &[0.0], true), Same);
        assert_eq!(verdict("bytes", &[8.0], &[0.0], true), Improved);
    }

    #[test]
    fn a_figure_that_wavers_must_rise_clear_of_that() {
        assert_eq!(verdict("bytes", &[10.0, 12.0], &[12.0, 13.0], true), Same);
        assert_eq!(verdict("bytes", &[10.0], &[11.0, 12.0], true), Same);
        assert_eq!(verdict("bytes", &[10.0, 20.0], &[11.0, 12.0], true), Same);
        assert_eq!(verdict("bytes", &[10.0, 12.0], &[13.0, 14.0], true), Regressed);
    }

    #[test]
    fn other_toolchains_and_real_ids_fail_nothing_that_they_could_explain() {
        assert_eq!(verdict("instructions", &[10.0], &[20.0], false), Inconclusive);
        assert_eq!(verdict("ring_size", &[10.0], &[20.0], false), Regressed);
        let on_real_ids =
            |bytes| [Cell { key: cell("os", Ok).key, ..measured("bytes", &[bytes]).remove(0) }];
        assert_eq!(figures(&on_real_ids(1.0), &on_real_ids(9.0), &Rules::default(), true), []);
    }

    #[test]
    fn budgets_need_no_base() {
        let rules =
            crate::rules::tests::parse("[[rule]]\ncells = '*'\nbudget.allocations_per_op = 0")
                .unwrap();
        let overruns =
            |value| over_budget(&measured("allocations_per_op", &[value])[0], &rules).len();
        assert_eq!([0.0, 0.001].map(overruns), [0, 1]);
    }
}
