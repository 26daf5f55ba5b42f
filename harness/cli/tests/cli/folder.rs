//! The output folder: no result is lost, and nothing of the user's is changed.

use crate::{Desk, send};
use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use tidbench_results::Results;

const RUN: &str = "run --suite brief.toml --strategy fixed";
const CHECK: &str = "check --strategy fixed --hazard overflow";

/// The text of the latest results and of all that are kept. Each must open.
fn stored(folder: &Path) -> HashSet<String> {
    let earlier = fs::read_dir(folder.join("earlier")).into_iter().flatten();
    let folders = earlier.map(|entry| entry.unwrap().path()).chain([folder.into()]);
    let files = folders.map(|folder| folder.join("results.json")).filter(|file| file.exists());
    let files = files.inspect(|file| drop(Results::load(file).unwrap()));
    files.map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn a_later_command_keeps_the_earlier_results_and_says_where() {
    let desk = Desk::new();
    desk.run(RUN, 0);
    let run = desk.read("tidbench-out/results.json");
    let said = desk.run(CHECK, 0).stderr;
    let kept = said.lines().find_map(|line| line.strip_prefix("The earlier results are kept as "));
    assert_eq!(desk.read(kept.unwrap().trim_end_matches('.')), run);
    assert!(desk.results().cells[0].hazard.is_some());
    assert!(!desk.path("tidbench-out/overview.svg").exists(), "the run's plots are outdated");
}

#[test]
fn an_input_is_never_replaced() {
    let desk = Desk::new();
    for shard in 1..=2 {
        desk.run(&format!("{RUN} --ids 1,2 --shard {shard}/2 --out s{shard}"), 0);
    }
    let shard = desk.read("s1/results.json");
    std::os::unix::fs::symlink("s1/results.json", desk.path("link.json")).unwrap();
    for line in [
        "gate --suite brief.toml --base s1/results.json --head tidbench --out s1",
        "gate --suite brief.toml --base link.json --head tidbench --out ./s1/",
        "report s1 s2 --out s1",
    ] {
        assert!(desk.run(line, 2).stderr.contains("is an input"), "{line}");
        assert_eq!(desk.read("s1/results.json"), shard);
    }
    desk.run("report s1 s2 --out whole", 0);
    desk.run("report whole --out whole", 0);
}

#[test]
fn a_users_files_are_left_alone() {
    for name in ["index.html", "summary.md", "results.json", "junit.xml"] {
        let desk = Desk::new();
        desk.write(name, "mine");
        assert!(desk.run(&format!("{RUN} --out ."), 2).stderr.contains(name));
        assert_eq!(desk.read(name), "mine");
    }
    let desk = Desk::new();
    desk.write("overview.svg", "mine");
    assert!(desk.run(&format!("{RUN} --out ."), 0).stderr.contains("new-overview.svg"));
    fs::copy(desk.path("new-overview.svg"), desk.path("copy.svg")).unwrap();
    desk.run(&format!("{CHECK} --out ."), 0);
    assert_eq!(desk.read("overview.svg"), "mine");
    assert!(desk.path("copy.svg").exists() && !desk.path("new-overview.svg").exists());

    let edited = desk.read("summary.md") + "My own remark.";
    desk.write("summary.md", &edited);
    desk.run(&format!("{RUN} --out ."), 2);
    assert_eq!(desk.read("summary.md"), edited);
}

#[test]
fn a_report_that_has_no_list_of_its_files_is_kept_whole() {
    let desk = Desk::new();
    desk.run(RUN, 0);
    let summary = desk.read("tidbench-out/summary.md");
    fs::remove_file(desk.path("tidbench-out/.tidbench-files")).unwrap();
    desk.run(CHECK, 0);
    assert_eq!(desk.read("tidbench-out/earlier/report/summary.md"), summary);
    assert!(desk.path("tidbench-out/earlier/report/overview.svg").exists());
}

#[test]
fn a_busy_folder_is_refused_and_a_kill_leaves_no_old_verdict() {
    let desk = Desk::new();
    desk.run(CHECK, 0);
    let check = desk.read("tidbench-out/results.json");
    let mut run = desk.start_held("run --suite brief.toml --strategy array --plugin table.so");
    assert!(desk.run(RUN, 2).stderr.contains("another tidbench is writing"));
    send(libc::SIGKILL, &run);
    run.wait().unwrap();
    assert!(desk.read("tidbench-out/summary.md").starts_with("**Run did not finish"));
    assert!(stored(&desk.path("tidbench-out")).contains(&check));
    desk.run(RUN, 0);
}

#[test]
fn no_sequence_of_commands_and_kills_loses_finished_results() {
    let desk = Desk::new();
    let lines = [
        RUN,
        CHECK,
        "run --suite brief.toml --strategy fixed,growing --ids 1,2,3",
        "gate --suite brief.toml --strategy fixed --base tidbench --head tidbench",
        "gate --suite brief.toml --base tidbench-out/results.json --head tidbench",
        "gate --base absent.json --head tidbench",
        "report s1 s2",
        "report s1",
        "report tidbench-out",
    ];
    for shard in 1..=2 {
        desk.run(&format!("{RUN} --ids 1,2 --shard {shard}/2 --out s{shard}"), 0);
    }
    let (mut rng, mut finished) = (fastrand::Rng::with_seed(1), HashSet::new());
    for step in 0..120 {
        let start = |line| desk.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let at_once = if rng.u8(..5) == 0 { 2 } else { 1 };
        let lines = Vec::from_iter((0..at_once).map(|_| rng.choice(lines).unwrap()));
        for mut child in Vec::from_iter(lines.iter().map(|line| start(line).unwrap())) {
            if let Some(signal) = rng.choice([None, Some(libc::SIGKILL), Some(libc::SIGINT)]).unwrap() {
                std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
                send(signal, &child);
            }
            assert_ne!(child.wait().unwrap().code(), Some(101), "{lines:?} panicked");
        }
        let now = stored(&desk.path("tidbench-out"));
        assert!(now.is_superset(&finished), "step {step}, {lines:?}, lost results");
        finished.extend(now.into_iter().filter(|text| !text.contains("\"partial\":true")));
    }
    assert!(finished.len() > 10);
    desk.run(RUN, 0);
}
