//! The tables in `cases`. Each has one fault or lacks one property, unless it is built with `FIXED`.

use crate::{assert_no_fault, check_file, launcher, library, options, quick, shows, source};
use tidbench_check::{Candidate, Options, run};
use tidbench_results::{Cell, Status};

/// A table, the hazard that catches it, and words from the reason.
#[rustfmt::skip]
pub const CAUGHT: &[[&str; 3]] = &[
    ["aba-free-list.c", "rewrite-race", "is preempted in pop"],
    ["cache-by-address.c", "address-reuse", "had used a destroyed one"],
    ["counted-before-written.c", "visit-race", "0 times"],
    ["entry-limit.c", "entry-limit", "SIGFPE"],
    ["exit-races-destroy.c", "exit-race", "is preempted in sign_out"],
    ["last-destructor-round.c", "last-destructor", "for the first time in round 4"],
    ["leak-on-destroy.c", "leak-on-destroy", "leaves 2048 bytes"],
    ["masked-race.c", "racing-creation", "is preempted in add_chunk"],
    ["racy-thread-counter.c", "first-call", "is preempted in own"],
    ["thread-limit.c", "lifetime-limit", "at thread number 8193"],
    ["three-threads.c", "growth-race", "freed memory"],
    ["throws.cpp", "id-values", "std::out_of_range"],
    ["tombstone-reuse.c", "rewrite-race", "is preempted in get"],
    ["two-preemptions.c", "rewrite-race", "after 2 preemptions|after 3 preemptions"],
    ["fork-safe.c", "fork-safe", "after a fork"],
    ["signal-safe-creation.c", "signal-safe-creation", "called malloc"],
    ["unload-safe.c", "unload-safe", "SIGSEGV"],
];

#[test]
fn each_fault_is_caught_for_its_own_reason() {
    for [file, hazard, reason] in CAUGHT {
        let cell = check_file(&format!("cases/{file}"), &[], &options(&[hazard])).remove(0);
        assert!(shows(&cell, reason), "{file}: {cell:#?}");
        assert_eq!(
            cell.is_fault(),
            cell.holds.is_none(),
            "only a required property fails the check"
        );
    }
}

#[test]
fn each_fixed_twin_passes_that_hazard() {
    for [file, hazard, _] in CAUGHT {
        let options = Options { effort: quick().effort, ..options(&[hazard]) };
        let cells = check_file(&format!("cases/{file}"), &["FIXED"], &options);
        assert_no_fault(&cells);
        assert_ne!(cells[0].holds, Some(false), "{file}: {cells:#?}");
    }
}

#[test]
#[ignore = "slow: .ci/plugins runs it"]
fn a_slow_table_gets_the_time_to_reach_its_limit() {
    let options = Options { effort: 0.01, ..options(&["lifetime-limit"]) };
    let check = |macros| check_file("cases/slow-then-aborts.c", macros, &options).remove(0);
    assert!(shows(&check(&[]), "SIGABRT) while thread number 4097"));
    assert_eq!(check(&["FIXED"]).status, Status::Ok);
}

#[test]
fn an_aligned_allocation_is_no_fault() {
    let options =
        Options { effort: quick().effort, ..options(&["growth-race", "signal-safe-creation"]) };
    assert_no_fault(&check_file("cases/aligned-map.cpp", &[], &options));
}

#[test]
#[ignore = "slow: .ci/plugins runs it"]
fn correct_tables_with_threads_and_waits_of_their_own_pass() {
    for file in [
        "cases/background-refill.c",
        "cases/reads-stdin.c",
        "cases/seqlock-probing.c",
        "tables/server.cpp",
    ] {
        assert_no_fault(&check_file(file, &[], &quick()));
    }
}

/// The macro goes in `CFLAGS`, as the child compiles the source again.
fn sanitize(file: &str, flags: &str, hazard: &str) -> Cell {
    let candidate = Candidate::plugin("table", library(file, &[]), source(file));
    let options = Options { effort: quick().effort, ..options(&[hazard]) };
    run(&launcher().with_env("CFLAGS", flags), &[candidate], &options, |_| {}).unwrap().remove(0)
}

#[test]
fn thread_sanitizer_finds_publication_with_too_weak_an_order() {
    let check = |flags| sanitize("cases/relaxed-publication.c", flags, "thread-sanitizer");
    assert!(shows(&check(""), "data race"));
    assert_eq!(check("-DFIXED").status, Status::Ok);
}

#[test]
fn fences_count_as_synchronisation() {
    assert_no_fault(&[sanitize("tables/fenced.c", "", "thread-sanitizer")]);
}

#[test]
fn address_sanitizer_finds_a_write_past_a_static() {
    let check = |flags| sanitize("tables/fenced.c", flags, "address-sanitizer");
    assert!(shows(&check("-DOVERRUN"), "global-buffer-overflow"));
    assert_eq!(check("").status, Status::Ok);
}

#[test]
fn a_compiler_with_no_sanitizer_is_named() {
    let file = "tables/fenced.c";
    let candidate = Candidate::plugin("table", library(file, &[]), source(file));
    let cells = run(
        &launcher().with_env("CC", "false"),
        &[candidate],
        &options(&["thread-sanitizer"]),
        |_| {},
    )
    .unwrap();
    assert_eq!(cells[0].status, Status::Unjudged);
    assert!(cells[0].detail.as_ref().unwrap().contains("no working ThreadSanitizer"));
}
