use crate::Workspace;
use itertools::Itertools;
use tidbench_results::{Origin, Results, Status};

#[test]
fn named_axes_give_their_cross_product_and_report_redraws_it() {
    let work = Workspace::new();
    let axes = "--strategy segmented,floor --workload first-touch,own --pattern dense,kernel --threads 1,3 --ids 2";
    let ran = work.run(&format!("run --suite brief.toml {axes}"), 0);
    let cells = work.results().cells;
    assert_eq!(cells.iter().map(|cell| &cell.key).unique().count(), 16);
    for cell in &cells {
        assert_eq!((cell.status, cell.key.ids), (Status::Ok, cell.key.threads.max(Some(2))));
        assert!(
            ["ns_per_op", "ops_per_s", "bytes"].iter().all(|name| cell.value(name) > Some(0.0)),
            "{}",
            cell.key
        );
        assert_eq!(cell.value("p99_ns").is_some(), cell.key.workload == "first-touch");
    }
    assert_eq!(work.run("report tidbench-out/results.json --out again", 0).stdout, ran.stdout);
    let plot = |folder| std::fs::read(work.path(folder).join("overview.svg")).unwrap();
    assert_eq!(plot("again"), plot("tidbench-out"));
}

#[test]
fn a_refusal_and_a_specimens_crash_are_results() {
    let work = Workspace::new();
    work.run(
        "run --suite brief.toml --strategy fixed,growing,aborting-array,thread_local --ids 100000",
        0,
    );
    let statuses =
        ["fixed", "growing", "aborting-array", "thread_local"].map(|name| work.cell(name).status);
    assert_eq!(statuses, [Status::Refused, Status::Ok, Status::Crashed, Status::Unsupported]);
}

#[test]
fn a_plugins_wrong_answer_crash_or_hang_is_a_fault_and_the_run_goes_on() {
    let work = Workspace::new();
    work.plugin("wrong.so", &["NAME=\"wrong\"", "ON_GET=id&=~1"]);
    work.plugin("crash.so", &["NAME=\"crash\"", "ON_GET=abort()"]);
    work.plugin("hang.so", &["NAME=\"hang\"", "ON_GET=pause()"]);
    work.plugin("good.so", &[]);
    work.run("run --suite brief.toml --plugin wrong.so --plugin crash.so --plugin hang.so --plugin good.so", 1);
    let statuses = ["wrong", "crash", "hang", "array"].map(|name| work.cell(name).status);
    assert_eq!(statuses, [Status::Wrong, Status::Crashed, Status::Hung, Status::Ok]);
    assert!(work.cell("array").value("bytes") >= Some(8192.0 * 8.0), "its malloc is counted");
    assert_eq!(work.cell("floor-plugin").origin, Origin::Floor);
}

#[test]
fn the_ring_hangs_or_grows_as_its_policy_says() {
    let work = Workspace::new();
    work.run("run --workload dispatch --strategy sharded --threads 2 --policy busy-only,single-signal --pool 64 --batch 256", 0);
    let [hung, ok] = &work.results().cells[..] else { panic!("two cells") };
    assert!(hung.status == Status::Hung && hung.expected);
    assert_eq!(ok.value("ring_size"), Some(257.0));
}

#[test]
fn shards_split_groups_and_report_joins_them() {
    let work = Workspace::new();
    for shard in 1..=2 {
        work.run(&format!("run --suite brief.toml --strategy fixed,floor --ids 1,2,3 --shard {shard}/2 --out {shard}"), 0);
    }
    let sizes = |folder| {
        Results::load(&work.path(folder).join("results.json"))
            .unwrap()
            .cells
            .iter()
            .filter_map(|cell| cell.key.ids)
            .collect_vec()
    };
    assert_eq!((sizes("1"), sizes("2")), (vec![1, 1, 3, 3], vec![2, 2]));
    work.run("report 1/results.json 2/results.json", 0);
    assert_eq!(work.results().cells.len(), 6);
}

#[test]
fn an_interrupted_run_keeps_its_cells_leaves_no_child_and_resumes() {
    let work = Workspace::new();
    let line = "run --suite brief.toml --strategy array --plugin table.so --ids 10,100";
    let mut run = work.start_held(line);
    crate::send(libc::SIGINT, &run);
    assert_eq!(run.wait().unwrap().code(), Some(130));
    let worker = std::fs::read_to_string(work.path("held")).unwrap();
    assert!(!std::path::Path::new("/proc").join(worker.trim()).exists());
    let partial = work.results();
    assert!(
        partial.run.partial && partial.cells.len() == 2,
        "the first size, for the table and its floor"
    );

    std::fs::remove_file(work.path("hold")).unwrap();
    work.run(line, 0);
    let whole = work.results();
    assert!(!whole.run.partial && whole.cells.len() == 4 && whole.cells[..2] == partial.cells);
}

#[test]
fn every_built_in_suite_is_valid_and_list_describes_every_axis() {
    let work = Workspace::new();
    for (suite, ..) in tidbench_measure::SUITES {
        work.run(&format!("run --suite {suite} --shard 100000/100000"), 3);
    }
    let list = work.run("list", 0).stdout;
    for name in
        ["adaptive", "first-touch", "two-ended", "cuda", "busy-only", "signal-leak", "quick"]
    {
        assert!(list.contains(&format!("\n  {name} ")), "{name}");
    }
}
