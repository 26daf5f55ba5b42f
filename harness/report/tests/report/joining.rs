//! Several files in one report.

use crate::samples::{self, key, later, lookup, results, timed};
use crate::{assert_has, report, written};
use tidbench_report::Report;
use tidbench_results::Origin::{Bundled, Floor, Peer};
use tidbench_results::{Results, Shard};

fn shard(index: u32, count: u32) -> Results {
    let cell = |name, origin, ns| timed(key(name, "lookup", "dense", 1, index), origin, ns);
    let cells = vec![cell("segmented", Bundled, 1.0), cell("boxcar", Peer, 3.0)];
    let mut shard = results(&format!("run --shard {index}/{count}"), cells);
    (shard.run.selection, shard.run.shard) = (Some("digest".into()), Some(Shard { index, count }));
    shard
}

fn joined(files: impl Into<Vec<Results>>) -> Option<Results> {
    report(files).joined().cloned()
}

#[test]
fn shards_join_into_one_results_file() {
    let shards = [shard(3, 3), shard(1, 3), shard(2, 3)];
    assert!(report(shards.clone()).warnings().is_empty());
    let whole = joined(shards).unwrap();
    assert_eq!((whole.cells.len(), whole.run.shard, whole.run.partial), (6, None, false));
    assert_eq!(whole.run.command, "tidbench run");
}

#[test]
fn nothing_else_writes_a_results_file() {
    assert_eq!(joined([shard(1, 3)]), None);
    assert_eq!(joined([samples::gate(), samples::check()]), None);
    assert_eq!(joined([shard(1, 2), later(shard(2, 2), 1)]), None);
    let mut other = shard(2, 2);
    other.run.selection = Some("another".into());
    assert_eq!(joined([shard(1, 2), other]), None);
}

#[test]
fn missing_and_repeated_shards_are_named() {
    let mut cut_short = shard(1, 4);
    (cut_short.run.partial, cut_short.cells) = (true, Vec::new());
    let shards = [cut_short, shard(1, 4), shard(3, 4)];
    let text = report(shards.clone()).summary();
    assert_has(&text, "missing shards: 2/4, 4/4;");
    assert_has(&text, "Repeated shards: 1/4.");
    let whole = joined(shards).unwrap();
    assert_eq!((whole.cells.len(), whole.run.partial), (4, true));
    assert_has(&report([shard(1, u32::MAX)]).summary(), "and 4294967286 more");
}

#[test]
fn a_group_comes_from_one_shard() {
    let mut second = shard(2, 2);
    second.cells.push(timed(key("papaya", "lookup", "dense", 1, 1), Peer, 0.1));
    let text = report([shard(1, 2), second]).summary();
    assert_has(&text, "Shard 2/2 overlaps another");
    assert!(!text.contains("papaya"));
}

#[test]
fn shards_from_different_processors_stay_apart() {
    let mut second = shard(2, 2);
    second.machine.cpu = "Other CPU".into();
    let text = report([shard(1, 2), second.clone()]).summary();
    assert_has(&text, "2 kinds of machine");
    assert!(!text.contains("missing"));
    assert_eq!(text.matches("Winners").count(), 2);
    assert_eq!(joined([shard(1, 2), second]), None);
}

#[test]
fn timings_of_two_runs_never_share_a_ratio() {
    let (ours, peer) = (lookup("segmented", Bundled, 1.0), lookup("boxcar", Peer, 3.0));
    let report = report([results("run", vec![ours]), results("run", vec![peer])]);
    assert!(!report.summary().contains('×'));
    assert_eq!(report.targets(&crate::our_targets()).matches("not measured").count(), 15);
}

#[test]
fn older_commits_become_history_machine_by_machine() {
    let run = |ns| results("run", vec![lookup("segmented", Bundled, ns)]);
    let mut elsewhere = later(run(5.0), 2);
    elsewhere.machine.cpu = "Other CPU".into();
    let files = [later(run(2.0), 1), run(1.0), elsewhere];
    let text = report(files.clone()).summary();
    assert!(
        text.contains("commit bbb1")
            && text.contains("commit bbb2")
            && !text.contains("commit aaaa")
    );
    let plot = &written(files)["history-ns-per-op.svg"];
    assert!(plot.find(">aaaa<").unwrap() < plot.find(">bbb1<").unwrap());
    assert!(!plot.contains("bbb2"));
}

#[test]
fn the_commands_of_one_commit_share_a_page_with_findings_first() {
    let files = [samples::full(), samples::check(), samples::gate(), samples::heap()];
    let page = &written(files)["index.html"];
    let findings = &page[..page.find("<figure").unwrap()];
    for sentence in [
        "Gate failed",
        "Check failed",
        "The limit is a cap.",
        "Fastest for access by id: adaptive.",
    ] {
        assert_has(findings, sentence);
    }
    for part in ["What each hazard found", "Pool against batch", "tidbench run --suite full"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn impossible_input_is_refused() {
    assert_has(&Report::new(vec![]).unwrap_err().to_string(), "nothing to report");
    assert_has(&Report::new(vec![shard(3, 2)]).unwrap_err().to_string(), "shard 3/2");
    assert_has(&report([samples::gate(), samples::gate()]).warnings()[0], "given twice");
}

#[test]
fn history_marks_a_step_over_the_floor_and_not_one_of_the_machine() {
    let day = |day: u32| {
        let machine = if day < 5 { 1.0 } else { 1.5 };
        let change = if day < 12 { 1.0 } else { 1.1 };
        let cells = vec![
            lookup("floor", Floor, machine),
            lookup("fixed", Bundled, 2.0 * machine),
            lookup("segmented", Bundled, 3.0 * machine * change),
            lookup("sharded", Bundled, 5.0 * machine * 1.01f64.powi(day as i32)),
        ];
        // Real ids change with the machine's count of threads, which is no change in the table.
        let real = [("floor", Floor, 1.0), ("fixed", Bundled, if day < 9 { 2.0 } else { 4.0 })]
            .map(|(name, origin, ns)| timed(key(name, "lookup", "os", 1, 4096), origin, ns));
        later(results("run", [cells, real.into()].concat()), day)
    };
    let files = Vec::from_iter((1..20).map(day));
    let text = report(files.clone()).summary();
    assert_has(&text, "segmented in lookup, over the floor, steps by +10.0% at commit bbb12.");
    assert_has(&text, "sharded in lookup, over the floor, drifts by +19.6%");
    assert_eq!(text.matches("over the floor,").count(), 2);
    assert!(written(files)["history-ns-per-op.svg"].contains("segmented steps at bbb12"));
}
