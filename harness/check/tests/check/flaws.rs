//! C tables: each flaw is caught for the right reason, and sound designs are left alone.

use crate::{assert_no_fault, assert_sound, cases, check_c, options, quick, rust_tables, shows};
use tidbench_check::hazards;

/// A table, its flaw, a hazard that catches it, and words from the reason.
#[rustfmt::skip]
const FLAWS: &[[&str; 4]] = &[
    ["array", "off_by_one", "overflow", "get(256) gave memory that is uninitialised or past the end"],
    ["array", "unchecked_set", "overflow", "get(256) gave nothing|SIG"],
    ["array", "drops_silently", "overflow", "steps: set 256, get 256"],
    ["array", "wraps", "entry-counts", "get(256) gave the value of id 0"],
    ["array", "signed_id", "id-values", "get(9223372036854775|get(1844674407370955"],
    ["array", "truncates_id", "high-bits", "4294967301"],
    ["array", "truncates_value", "random-operations", "stray word"],
    ["array", "keeps_first", "random-operations", "gave"],
    ["array", "aborts", "lifetime-limit", "SIGABRT) while thread number 257"],
    ["array", "ignores_clear", "clear-and-set", "steps: set 0, clear 0, get 0"],
    ["array", "stops_at_gap", "visit-once", "a visit missed"],
    ["array", "skips_last", "visit-once", "missed id 255"],
    ["array", "loads_twice", "visit-race", "a visit gave NULL"],
    ["array", "clears_before_set", "rewrite-race", "gave nothing"],
    ["array", "racy_top", "racing-creation", "0 times"],
    ["array", "frees_values", "finalise-before-drop", "destroying table 1"],
    ["array", "shared_slots", "many-tables", "from another"],
    ["array", "shared_cache", "rewrite-race", "gave"],
    ["array", "stale_cache", "id-reuse", "change threads"],
    ["array", "allocating_get", "allocation-free-reads", "asking for 8 bytes"],
    ["array", "allocating_get", "signal-safe-reads", "called malloc"],
    ["array", "endless_recursion", "address-reuse", "the stack overflowed"],
    ["array", "", "no-false-sharing", "8 bytes apart"],
    ["vector", "frees_old", "growth-race", "freed memory"],
    ["vector", "size_first", "growth-race", "past the end|stray word|SIG"],
    ["vector", "publishes_early", "growth-race", "gave nothing"],
    ["vector", "unlocked_set", "lost-write", "gave"],
    ["vector", "unlocked_clear", "lost-write", "not nothing"],
    ["vector", "no_recheck", "racing-creation", "gave"],
    ["vector", "each_frees_old", "visit-race", "freed memory"],
    ["vector", "no_memset", "entry-counts", "uninitialised"],
    ["vector", "short_size", "entry-counts", "missed|gave nothing"],
    ["vector", "doubles_once", "kernel-ids", "gave|SIG"],
    ["vector", "endless_doubling", "id-values", "no progress for 2s while taking the step `set 922337203685477580"],
    ["vector", "keeps_lock", "after-refusal", "no progress"],
    ["vector", "sleeps_to_grow", "bounded-stall", "at best"],
    ["vector", "", "fork-safe", "blocked for good"],
    ["map", "breaks_chains", "clear-and-set", "gave nothing|which holds nothing"],
    ["map", "reserves_an_id", "id-values", "get(18446744073709551615) gave nothing"],
    ["map", "reserves_an_id", "thread-exit", "lost"],
    ["map", "short_keys", "high-bits", "281474976710661"],
    ["map", "unlocks_to_visit", "visit-race", "times, though it was there throughout"],
    ["map", "unlocked_get", "growth-race", "is preempted in"],
    ["map", "set_shares_lock", "racing-creation", "gave|wrote|SIG"],
    ["map", "rehash_drops_one", "entry-counts", "missed|gave nothing"],
    ["map", "rehash_drops_one", "stress", "gave"],
    ["map", "short_count", "entry-counts", "a visit missed"],
    ["map", "", "signal-safe-reads", "blocked for good"],
    ["map", "rwlock", "signal-safe-creation", "blocked for good|called malloc"],
    ["map", "spinlock", "signal-safe-reads", "spun without end"],
    ["chunks", "plain_install", "racing-creation", "gave nothing"],
    ["chunks", "clears_late", "racing-creation", "gave nothing"],
    ["chunks", "frees_empty", "rewrite-race", "freed|gave nothing"],
    ["chunks", "short_index", "kernel-ids", "get(65537) gave the value of id 1"],
    ["chunks", "relative_ids", "entry-counts", "a visit gave the value of id 2048 for id 0"],
    ["chunks", "", "signal-safe-creation", "called malloc"],
    ["reclaiming", "no_validation", "growth-race", "used freed memory"],
    ["reclaiming", "wakes_one", "growth-race", "blocked for good"],
    ["reclaiming", "bounded_wait", "growth-race", "used freed memory"],
    ["reclaiming", "keeps_mappings", "leak-on-destroy", "leaves 4096 bytes"],
    ["reclaiming", "cached_by_address", "address-reuse", "of a new table held"],
    ["numbered", "frees_number_early", "exit-race", "is preempted in"],
    ["numbered", "racy_once", "first-use", "is preempted in"],
    ["numbered", "early_flag", "first-use", "SIGSEGV"],
    ["numbered", "resets_after_fork", "fork-safe", "after a fork"],
    ["own", "keeps_value", "id-reuse", "held value 1 of an earlier thread"],
    ["own", "keeps_pointer", "early-release", "share a slot"],
    ["own", "keeps_key", "thread-exit", "freed|after the table that they used was destroyed"],
    ["own", "wraps", "lifetime-limit", "at thread number 1025"],
    ["own", "wraps", "live-limit", "lost"],
    ["own", "wraps", "two-ended-ids", "lost"],
    ["own", "unlocked", "racing-creation", "same slot|lost|held"],
    ["own", "exit_races_destroy", "exit-race", "is preempted in"],
    ["own", "one_slot", "many-tables", "from another"],
    ["own", "packed", "no-false-sharing", "24 bytes apart"],
    ["own", "never_reuses", "bounded-churn", "bytes for each thread"],
];

fn catches_every_flaw_of(table: &str) {
    let misses =
        FLAWS.iter().filter(|[name, ..]| *name == table).filter_map(|[_, flaw, hazard, reason]| {
            let cell = check_c(table, flaw, &options(&[hazard])).remove(0);
            (!shows(&cell, reason))
                .then(|| format!("{flaw}, {hazard}: {} {:?}\n", cell.status, cell.detail))
        });
    let misses: String = misses.collect();
    assert!(misses.is_empty(), "{misses}");
}

macro_rules! flaws_of {
    ($($table:ident),+) => {$(
        #[test]
        fn $table() {
            catches_every_flaw_of(stringify!($table));
        }
    )+};
}
flaws_of!(array, vector, map, chunks, own, reclaiming, numbered);

#[test]
fn every_hazard_has_a_table_that_fails_it() {
    let failing = || {
        FLAWS
            .iter()
            .map(|[_, _, hazard, _]| hazard)
            .chain(rust_tables::CAUGHT.iter().chain(cases::CAUGHT).map(|[_, hazard, _]| hazard))
    };
    // `cases` has a test for each sanitizer.
    for hazard in hazards().iter().filter(|hazard| !hazard.name.ends_with("-sanitizer")) {
        assert!(failing().any(|name| *name == hazard.name), "{}", hazard.name);
    }
}

const READS: [&str; 2] = ["signal-safe-reads", "allocation-free-reads"];

#[test]
fn a_table_under_a_mutex_is_sound() {
    assert_sound(
        &check_c("map", "", &quick()),
        &["unload-safe", "allocation-free-reads", "bounded-churn"],
    );
}

#[test]
fn a_table_with_own_slots_alone_is_sound() {
    let cells = check_c("own", "", &quick());
    assert_sound(
        &cells,
        &[&READS[..], &["unload-safe", "no-false-sharing", "bounded-churn"]].concat(),
    );
}

#[test]
fn padding_is_seen_through_set() {
    assert_sound(
        &check_c("array", "padded", &options(&["no-false-sharing"])),
        &["no-false-sharing"],
    );
}

#[test]
fn a_table_may_use_as_much_stack_as_in_a_c_program() {
    let hazards = options(&["address-reuse", "id-reuse", "thread-exit", "stress", "first-use"]);
    let options = tidbench_check::Options { effort: 0.02, ..hazards };
    assert_no_fault(&check_c("array", "large_frames", &options));
}

#[test]
fn a_table_that_blocks_signals_is_sound() {
    assert_sound(&check_c("vector", "blocks_signals", &options(&["racing-creation"])), &[]);
}

#[test]
#[ignore = "slow: .ci/plugins runs it"]
fn other_sound_designs_are_not_faulted() {
    let designs = [
        ["reclaiming", "epochs"],
        ["reclaiming", "gate"],
        ["numbered", ""],
        ["vector", "blocks_signals"],
        ["map", "rwlock"],
        ["map", "spinlock"],
    ];
    for [table, variant] in designs {
        assert_no_fault(&check_c(table, variant, &quick()));
    }
}

#[test]
#[ignore = "slow: .ci/plugins runs it"]
fn a_table_that_always_hangs_is_reported_as_hung() {
    let cells = check_c(
        "map",
        "never_unlocks",
        &options(&["overflow", "live-limit", "visit-race", "fork-safe"]),
    );
    assert!(cells.iter().all(|cell| cell.status == tidbench_results::Status::Hung), "{cells:#?}");
}
