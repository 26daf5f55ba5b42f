//! A table that says that it is a singleton, visits own slots, hands slots on and has internal threads.

use crate::{assert_no_fault, check_file, options, quick, shows};

const PROFILER: &str = "tables/profiler.cpp";

/// It aborts if it is created twice.
#[test]
fn it_is_checked_by_its_own_rules() {
    assert_no_fault(&check_file(PROFILER, &[], &quick()));
}

#[test]
fn its_internal_threads_are_told_apart() {
    let cell = check_file(PROFILER, &["UNCHECKED"], &options(&["two-ended-ids"])).remove(0);
    assert!(shows(&cell, "with a live internal thread"), "{cell:#?}");
}

#[test]
fn its_visits_must_show_own_slots() {
    let cell = check_file(PROFILER, &["SKIPS_NEWEST"], &options(&["visit-race"])).remove(0);
    assert!(shows(&cell, "0 times"), "{cell:#?}");
}
