//! Rust tables: the specimens are caught, and the bundled strategies have the properties they claim.

use crate::careless::Careless;
use crate::{assert_sound, check_rust, options, quick, shows};
use tidbench_check::{Candidate, specimens};
use tidbench_results::Origin::{Bundled, Plugin};
use tidstore::subject::Plain;

pub fn candidates() -> Vec<Candidate> {
    let mut all = specimens::candidates();
    all.extend([
        Candidate::new(Plain::<tidstore_adaptive::Adaptive>::default(), Bundled),
        Candidate::new(Plain::<tidstore_fixed::Fixed>::default(), Bundled),
        Candidate::new(Plain::<tidstore_growing::Growing>::default(), Bundled),
        Candidate::new(Plain::<tidstore_segmented::Segmented>::default(), Bundled),
        Candidate::new(Plain::<tidstore_sharded::Sharded>::default(), Bundled),
        Candidate::new(Careless, Plugin),
    ]);
    all
}

/// A table, a hazard that catches it, and words from the reason.
pub const CAUGHT: &[[&str; 3]] = &[
    ["aborting-array", "lifetime-limit", "SIGABRT) while thread number 4097"],
    // It frees the old buffer, and loses writes to it. The build decides which the search meets first.
    ["racy-vector", "growth-race", "freed memory|though it was there throughout|gave nothing"],
    ["racy-vector", "lost-write", "gave nothing|freed"],
    ["moving-directory", "growth-race", "freed memory"],
    ["colliding-ids", "two-ended-ids", "number 4091 shares its slot with a live internal thread"],
    ["careless", "reentrant-creation", "an initialiser got value 1 for its own slot"],
    ["careless", "racing-creation", "no order of them explains|gave"],
];

#[test]
fn each_is_caught_for_its_own_flaw() {
    for [name, hazard, reason] in CAUGHT {
        let cell = check_rust(name, &options(&[hazard])).remove(0);
        assert!(shows(&cell, reason), "{cell:#?}");
        assert_eq!(cell.expected, *name != "careless");
    }
}

#[test]
fn the_racy_specimens_are_right_when_nothing_races() {
    for name in ["racy-vector", "moving-directory"] {
        assert_sound(&check_rust(name, &options(&["random-operations", "overflow"])), &[]);
    }
}

const OF_ALL: [&str; 4] =
    ["signal-safe-reads", "allocation-free-reads", "no-false-sharing", "bounded-churn"];
const LOCK_FREE: [&str; 2] = ["signal-safe-creation", "fork-safe"];

#[test]
fn the_default_strategy_has_no_fault_and_its_properties() {
    assert_sound(&check_rust("adaptive", &quick()), &[&OF_ALL[..], &LOCK_FREE].concat());
}

#[test]
#[ignore = "slow: .ci/plugins runs it"]
fn the_other_strategies_have_no_fault_and_their_properties() {
    for (name, more) in
        [("fixed", &LOCK_FREE[..]), ("segmented", &LOCK_FREE), ("growing", &[]), ("sharded", &[])]
    {
        assert_sound(&check_rust(name, &quick()), &[&OF_ALL[..], more].concat());
    }
}
