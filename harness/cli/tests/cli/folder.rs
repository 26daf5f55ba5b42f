//! The output folder: no result is lost, and nothing of the user's is changed.

use crate::{Workspace, send};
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
    let work = Workspace::new();
    work.run(RUN, 0);
    let run = work.read("tidbench-out/results.json");
    let said = work.run(CHECK, 0).stderr;
    let kept = said.lines().find_map(|line| line.strip_prefix("The earlier results are kept as "));
    assert_eq!(work.read(kept.unwrap().trim_end_matches('.')), run);
    assert!(work.results().cells[0].hazard.is_some());
    assert!(!work.path("tidbench-out/overview.svg").exists(), "the run's plots are outdated");
}

#[test]
fn an_input_is_never_replaced() {
    let work = Workspace::new();
    for shard in 1..=2 {
        work.run(&format!("{RUN} --ids 1,2 --shard {shard}/2 --out s{shard}"), 0);
    }
    let shard = work.read("s1/results.json");
    std::os::unix::fs::symlink("s1/results.json", work.path("link.json")).unwrap();
    for line in [
        "gate --suite brief.toml --base s1/results.json --head tidbench --out s1",
        "gate --suite brief.toml --base link.json --head tidbench --out ./s1/",
        "report s1 s2 --out s1",
    ] {
        assert!(work.run(line, 2).stderr.contains("is an input"), "{line}");
        assert_eq!(work.read("s1/results.json"), shard);
    }
    work.run("report s1 s2 --out whole", 0);
    work.run("report whole --out whole", 0);
}

#[test]
fn a_users_files_are_left_alone() {
    for name in ["index.html", "summary.md", "results.json", "junit.xml"] {
        let work = Workspace::new();
        work.write(name, "mine");
        assert!(work.run(&format!("{RUN} --out ."), 2).stderr.contains(name));
        assert_eq!(work.read(name), "mine");
    }
    let work = Workspace::new();
    work.write("overview.svg", "mine");
    assert!(work.run(&format!("{RUN} --out ."), 0).stderr.contains("new-overview.svg"));
    fs::copy(work.path("new-overview.svg"), work.path("copy.svg")).unwrap();
    work.run(&format!("{CHECK} --out ."), 0);
    assert_eq!(work.read("overview.svg"), "mine");
    assert!(work.path("copy.svg").exists() && !work.path("new-overview.svg").exists());

    let edited = work.read("summary.md") + "My own remark.";
    work.write("summary.md", &edited);
    work.run(&format!("{RUN} --out ."), 2);
    assert_eq!(work.read("summary.md"), edited);
}

#[test]
fn a_report_that_has_no_list_of_its_files_is_kept_whole() {
    let work = Workspace::new();
    work.run(RUN, 0);
    let summary = work.read("tidbench-out/summary.md");
    fs::remove_file(work.path("tidbench-out/.tidbench-files")).unwrap();
    work.run(CHECK, 0);
    assert_eq!(work.read("tidbench-out/earlier/report/summary.md"), summary);
    assert!(work.path("tidbench-out/earlier/report/overview.svg").exists());
}

#[test]
fn a_busy_folder_is_refused_and_a_kill_leaves_no_old_verdict() {
    let work = Workspace::new();
    work.run(CHECK, 0);
    let check = work.read("tidbench-out/results.json");
    let mut run = work.start_held("run --suite brief.toml --strategy array --plugin table.so");
    assert!(work.run(RUN, 2).stderr.contains("another tidbench is writing"));
    send(libc::SIGKILL, &run);
    run.wait().unwrap();
    assert!(work.read("tidbench-out/summary.md").starts_with("**Run did not finish"));
    assert!(stored(&work.path("tidbench-out")).contains(&check));
    work.run(RUN, 0);
}

#[test]
fn no_sequence_of_commands_and_kills_loses_finished_results() {
    let work = Workspace::new();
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
        work.run(&format!("{RUN} --ids 1,2 --shard {shard}/2 --out s{shard}"), 0);
    }
    let (mut rng, mut finished) = (fastrand::Rng::with_seed(1), HashSet::new());
    for step in 0..120 {
        let start = |line| work.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let at_once = if rng.u8(..5) == 0 { 2 } else { 1 };
        let lines = Vec::from_iter((0..at_once).map(|_| rng.choice(lines).unwrap()));
        for mut child in Vec::from_iter(lines.iter().map(|line| start(line).unwrap())) {
            if let Some(signal) =
                rng.choice([None, Some(libc::SIGKILL), Some(libc::SIGINT)]).unwrap()
            {
                std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
                send(signal, &child);
            }
            assert_ne!(child.wait().unwrap().code(), Some(101), "{lines:?} panicked");
        }
        let now = stored(&work.path("tidbench-out"));
        assert!(now.is_superset(&finished), "step {step}, {lines:?}, lost results");
        finished.extend(now.into_iter().filter(|text| !text.contains("\"partial\":true")));
    }
    assert!(finished.len() > 10);
    work.run(RUN, 0);
}
