//! What was not judged never reads as a pass, and a fault always reads as one.

use crate::{check_c, check_library, library, options};
use std::time::Duration;
use tidbench_check::Options;
use tidbench_results::Status;

#[test]
fn a_hazard_that_outlasts_the_cap_is_not_judged() {
    let options = Options { time_cap: Duration::from_millis(100), ..options(&["overflow"]) };
    let cell = check_c("array", "slow_set", &options).remove(0);
    assert_eq!(cell.status, Status::Unjudged);
    assert!(cell.detail.unwrap().contains("--skip overflow"));
}

#[test]
fn a_table_that_refuses_every_id_is_not_judged() {
    let hazards = ["overflow", "id-reuse", "growth-race", "allocation-free-reads"];
    for cell in check_c("array", "refuses_all", &options(&hazards)) {
        assert_eq!(cell.status, Status::Unjudged, "{cell:#?}");
    }
}

#[test]
fn a_crash_while_probing_a_property_is_a_fault() {
    let cell = check_c("array", "aborts", &options(&["bounded-stall"])).remove(0);
    assert_eq!((cell.status, cell.holds), (Status::Crashed, None));
    assert!(cell.is_fault());
}

/// `ulimit -u` does not bind root, so a preloaded library makes `pthread_create` fail as it would.
#[test]
fn a_hazard_that_cannot_start_its_threads_is_not_judged() {
    let launcher = crate::launcher().with_env("LD_PRELOAD", library("tables/few_threads.c", &[]));
    let hazards = ["live-limit", "bounded-churn", "racing-creation"];
    for cell in check_library(&library("tables/own.c", &[]), &launcher, &options(&hazards)) {
        assert_eq!(cell.status, Status::Unjudged, "{cell:#?}");
        let detail = cell.detail.unwrap();
        assert!(detail.contains("pids.max") && detail.contains("--skip"), "{detail}");
    }
}

#[test]
fn a_skipped_hazard_is_left_out() {
    let options = options(&["overflow", "live-limit"]).skipping(&["live-limit"]).unwrap();
    assert_eq!(Vec::from_iter(options.selected().map(|hazard| hazard.name)), ["overflow"]);
}
