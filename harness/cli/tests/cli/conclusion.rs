//! What was not judged never reads as passed, and every output says the same.

use crate::{Workspace, send};
use tidbench_results::{Results, Verdict};

const GATE: &str = "gate --suite brief.toml --base base.so --head base.so";

/// Asserts that the summary, the page, JUnit and a later `report` all say that `why` was not judged.
#[track_caller]
fn assert_not_judged(work: &Workspace, why: &str) {
    let again = work.run("report tidbench-out --out again", 3).stdout;
    let files = ["summary.md", "index.html", "junit.xml"]
        .map(|name| work.read(&format!("tidbench-out/{name}")));
    for text in files.iter().chain([&again]) {
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(text.contains(why) && !text.contains("passed"), "no {why:?} in {text}");
    }
    assert!(files[2].contains("<error message=\"not judged"));
}

fn with_base() -> Workspace {
    let work = Workspace::new();
    work.plugin("base.so", &[]);
    work
}

#[test]
fn a_run_that_measures_nothing_is_not_judged() {
    let work = Workspace::new();
    work.run("run --suite brief.toml --strategy thread_local,floor", 3);
    assert_not_judged(&work, "nothing was measured");
    work.plugin("own.so", &["OWN_ONLY=1"]);
    work.run("run --suite brief.toml --strategy fixed --plugin own.so", 3);
    assert_not_judged(&work, "array was not measured");
}

#[test]
fn a_report_ends_as_its_runs_did_and_misses_a_shard() {
    let work = Workspace::new();
    for shard in 1..=2 {
        work.run(
            &format!(
                "run --suite brief.toml --strategy fixed --ids 1-3 --shard {shard}/3 --out {shard}"
            ),
            0,
        );
    }
    assert!(work.run("report 1 --out one", 3).stderr.contains("missing shards: 2/3, 3/3"));
    work.run("report 1 2", 3);
    assert_not_judged(&work, "missing shards: 3/3");
    work.plugin("wrong.so", &["ON_GET=id&=~1"]);
    work.run("check wrong.so --hazard overflow --out failed", 1);
    work.run("report failed", 1);
}

#[test]
fn a_gate_that_cannot_start_replaces_the_last_pass() {
    let work = with_base();
    assert!(work.run(GATE, 0).stdout.starts_with("Gate passed: 1 same but not timed."));
    work.run("gate --base absent.so --head base.so", 3);
    assert_not_judged(&work, "there is no baseline");
}

#[test]
fn an_interrupted_check_does_not_pass() {
    let work = Workspace::new();
    let mut check = work.start_held("check table.so --hazard overflow");
    send(libc::SIGINT, &check);
    assert_eq!(check.wait().unwrap().code(), Some(130));
    assert_not_judged(&work, "did not finish");
}

#[test]
fn a_named_workload_is_timed_and_each_cell_lists_its_evidence() {
    let work = with_base();
    work.write(
        "loose.toml",
        "[[rule]]\ncells = '*'\nthreshold-percent = { ns_per_op = inf, stall_ns = inf }",
    );
    for workload in ["churn", "mixed", "fill", "profiler"] {
        let axes = format!("--workload {workload} --pattern dense --threads 1 --ids 8");
        work.run(&format!("gate --base base.so --head base.so --rules loose.toml {axes}"), 0);
        let evidence = work.cell("array").evidence;
        assert_eq!(evidence[..2], ["status", "ns_per_op"], "{workload}");
        assert!(evidence.contains(&"bytes".into()), "{workload}");
    }
    work.plugin("own.so", &["OWN_ONLY=1"]);
    let own = "gate --base own.so --head own.so --rules loose.toml --threads 1 --ids 1";
    work.run(&format!("{own} --workload own,lookup"), 3);
    assert_not_judged(&work, "lookup was named");
    assert_eq!(work.cell("array").verdict, Some(Verdict::Skipped));
}

#[test]
fn a_side_must_be_whole_and_removing_cells_takes_a_rule() {
    let work = Workspace::new();
    let axes = "--suite brief.toml --strategy fixed";
    work.run(&format!("run {axes} --ids 1,100 --out base"), 0);
    let gate = format!("gate {axes} --head tidbench --base");
    work.run(&format!("{gate} base"), 3);
    assert_not_judged(&work, "lacks 1 of the base");
    work.write("rules.toml", "[[rule]]\ncells = '*/ids=1/*'\naccept = 'too small to matter'");
    work.run(&format!("{gate} base --rules rules.toml"), 0);

    let mut partial = Results::load(&work.path("base")).unwrap();
    partial.run.partial = true;
    partial.save(&work.path("partial.json")).unwrap();
    work.run(&format!("{gate} partial.json --ids 100"), 3);
    assert_not_judged(&work, "the base is a run that did not finish");

    work.run(&format!("run {axes} --ids 1,100 --shard 1/2 --out half"), 0);
    work.run(&format!("{gate} half --ids 1,100"), 3);
    work.run(&format!("{gate} half --ids 1,100 --shard 1/2"), 0);
}

#[test]
fn a_budget_must_match_a_cell_and_be_measured() {
    let work = with_base();
    let gate = |cells: &str, metric: &str, flags: &str, status| {
        work.write("rules.toml", &format!("[[rule]]\ncells = '{cells}'\nbudget.{metric} = 1e9"));
        work.run(&format!("{GATE} --rules rules.toml {flags}"), status)
    };
    assert!(gate("lokup/*", "bytes", "", 2).stderr.contains("matches no cell"));
    gate("*/ids=100/*", "bytes", "--ids 5", 0);
    for metric in ["instructions", "ring_size"] {
        gate("lookup/*", metric, "", 3);
        assert_not_judged(&work, &format!("budget for {metric}"));
    }
}
