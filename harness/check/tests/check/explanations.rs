//! What a failure shows: the interleaving, source lines, backtraces, and each cause once.

use crate::{check_c, check_file, options, shows};
use tidbench_check::Options;

#[test]
fn a_race_is_shrunk_shown_with_its_line_and_repeated_by_its_seed() {
    let check =
        || check_file("cases/racy-thread-counter.c", &[], &options(&["first-call"])).remove(0);
    let cell = check();
    let table = cell.explanation.as_ref().unwrap();
    assert!(table.starts_with("thread ") && table.contains("racy-thread-counter.c:30"), "{table}");
    assert!(table.lines().count() <= 10, "{table}");
    assert_eq!(check(), cell);
}

#[test]
fn an_exception_is_reported_once_with_its_text_and_where_it_was_thrown() {
    let cells =
        check_file("cases/throws.cpp", &[], &options(&["id-values", "overflow", "growth-race"]));
    assert!(
        shows(&cells[0], "what(): vector::_M_range_check") && shows(&cells[0], "throws.cpp:41"),
        "{cells:#?}"
    );
    let causes = Vec::from_iter(cells.iter().map(|cell| cell.same_cause_as.as_deref()));
    assert_eq!(causes, [None, Some("id-values"), Some("id-values")]);
}

#[test]
fn a_hang_comes_with_a_backtrace() {
    for hazard in ["overflow", "growth-race"] {
        let cell = check_c("map", "never_unlocks", &options(&[hazard])).remove(0);
        assert!(shows(&cell, "A thread is stuck") && shows(&cell, "map.c:"), "{cell:#?}");
    }
}

#[test]
fn fail_fast_ends_at_the_first_fault() {
    let cells = check_c("array", "keeps_first", &Options { fail_fast: true, ..options(&[]) });
    assert!(cells.iter().any(|cell| cell.is_fault()));
    assert!(cells.iter().all(|cell| cell.key.workload != "bounded-churn"));
}
