//! What was not judged never reads as passed, and every output says the same.

use crate::{Desk, send};
use tidbench_results::{Results, Verdict};

const GATE: &str = "gate --suite brief.toml --base base.so --head base.so";

/// Asserts that the summary, the page, JUnit and a later `report` all say that `why` was not judged.
#[track_caller]
fn assert_not_judged(desk: &Desk, why: &str) {
    let again = desk.run("report tidbench-out --out again", 3).stdout;
    let files = ["summary.md", "index.html", "junit.xml"].map(|name| desk.read(&format!("tidbench-out/{name}")));
    for text in files.iter().chain([&again]) {
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(text.contains(why) && !text.contains("passed"), "no {why:?} in {text}");
    }
    assert!(files[2].contains("<error message=\"not judged"));
}

fn desk_with_base() -> Desk {
    let desk = Desk::new();
    desk.plugin("base.so", &[]);
    desk
}

#[test]
fn a_run_that_measures_nothing_is_not_judged() {
    let desk = Desk::new();
    desk.run("run --suite brief.toml --strategy thread_local,floor", 3);
    assert_not_judged(&desk, "nothing was measured");
    desk.plugin("own.so", &["OWN_ONLY=1"]);
    desk.run("run --suite brief.toml --strategy fixed --plugin own.so", 3);
    assert_not_judged(&desk, "array was not measured");
}

#[test]
fn a_report_ends_as_its_runs_did_and_misses_a_shard() {
    let desk = Desk::new();
    for shard in 1..=2 {
        desk.run(&format!("run --suite brief.toml --strategy fixed --ids 1-3 --shard {shard}/3 --out {shard}"), 0);
    }
    assert!(desk.run("report 1 --out one", 3).stderr.contains("missing shards: 2/3, 3/3"));
    desk.run("report 1 2", 3);
    assert_not_judged(&desk, "missing shards: 3/3");
    desk.plugin("wrong.so", &["ON_GET=id&=~1"]);
    desk.run("check wrong.so --hazard overflow --out failed", 1);
    desk.run("report failed", 1);
}

#[test]
fn a_gate_that_cannot_start_replaces_the_last_pass() {
    let desk = desk_with_base();
    assert!(desk.run(GATE, 0).stdout.starts_with("Gate passed: 1 same but not timed."));
    desk.run("gate --base absent.so --head base.so", 3);
    assert_not_judged(&desk, "there is no baseline");
}

#[test]
fn an_interrupted_check_does_not_pass() {
    let desk = Desk::new();
    let mut check = desk.start_held("check table.so --hazard overflow");
    send(libc::SIGINT, &check);
    assert_eq!(check.wait().unwrap().code(), Some(130));
    assert_not_judged(&desk, "did not finish");
}

#[test]
fn a_named_workload_is_timed_and_each_cell_lists_its_evidence() {
    let desk = desk_with_base();
    desk.write("loose.toml", "[[rule]]\ncells = '*'\nthreshold-percent.ns_per_op = inf");
    for workload in ["churn", "mixed", "fill", "profiler"] {
        let axes = format!("--workload {workload} --pattern dense --threads 1 --ids 8");
        desk.run(&format!("gate --base base.so --head base.so --rules loose.toml {axes}"), 0);
        let evidence = desk.cell("array").evidence;
        assert_eq!(evidence[..3], ["status", "ns_per_op", "bytes"], "{workload}");
    }
    desk.plugin("own.so", &["OWN_ONLY=1"]);
    let own = "gate --base own.so --head own.so --rules loose.toml --threads 1 --ids 1";
    desk.run(&format!("{own} --workload own,lookup"), 3);
    assert_not_judged(&desk, "lookup was named");
    assert_eq!(desk.cell("array").verdict, Some(Verdict::Skipped));
}

#[test]
fn a_side_must_be_whole_and_removing_cells_takes_a_rule() {
    let desk = Desk::new();
    let axes = "--suite brief.toml --strategy fixed";
    desk.run(&format!("run {axes} --ids 1,100 --out base"), 0);
    let gate = format!("gate {axes} --head tidbench --base");
    desk.run(&format!("{gate} base"), 3);
    assert_not_judged(&desk, "lacks 1 of the base");
    desk.write("rules.toml", "[[rule]]\ncells = '*/ids=1/*'\naccept = 'too small to matter'");
    desk.run(&format!("{gate} base --rules rules.toml"), 0);

    let mut partial = Results::load(&desk.path("base")).unwrap();
    partial.run.partial = true;
    partial.save(&desk.path("partial.json")).unwrap();
    desk.run(&format!("{gate} partial.json --ids 100"), 3);
    assert_not_judged(&desk, "the base is a run that did not finish");

    desk.run(&format!("run {axes} --ids 1,100 --shard 1/2 --out half"), 0);
    desk.run(&format!("{gate} half --ids 1,100"), 3);
    desk.run(&format!("{gate} half --ids 1,100 --shard 1/2"), 0);
}

#[test]
fn a_budget_must_match_a_cell_and_be_measured() {
    let desk = desk_with_base();
    let gate = |cells: &str, metric: &str, flags: &str, status| {
        desk.write("rules.toml", &format!("[[rule]]\ncells = '{cells}'\nbudget.{metric} = 1e9"));
        desk.run(&format!("{GATE} --rules rules.toml {flags}"), status)
    };
    assert!(gate("lokup/*", "bytes", "", 2).stderr.contains("matches no cell"));
    gate("*/ids=100/*", "bytes", "--ids 5", 0);
    for metric in ["instructions", "ring_size"] {
        gate("lookup/*", metric, "", 3);
        assert_not_judged(&desk, &format!("budget for {metric}"));
    }
}
