//! The page in headless Chromium. `.ci/page` installs what that takes and runs this.

use crate::{report, samples};
use std::process::Command;
use tidbench_report::Folder;
use tidbench_results::Results;

/// The sample of the `full` suite ten times over, at other sizes of value.
fn ten_times_full() -> Results {
    let run = samples::full();
    let cells = (1..=10).flat_map(|words| {
        let mut cells = run.cells.clone();
        cells.iter_mut().for_each(|cell| cell.key.value_bytes = Some(8 * words));
        cells
    });
    Results { cells: cells.collect(), ..run.clone() }
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_page_shows_the_results_and_its_controls_work() {
    let root = tempfile::tempdir().unwrap();
    let newer = samples::later(samples::full(), 1);
    let sites = [
        ("full", vec![samples::full(), samples::check()]),
        ("comparison", vec![samples::comparison()]),
        (
            "mixed",
            vec![samples::full(), newer, samples::gate(), samples::heap(), samples::awkward()],
        ),
        ("large", vec![ten_times_full()]),
    ];
    for (name, files) in sites {
        let mut folder = Folder::claim(&root.path().join(name)).unwrap();
        folder.save(&files[0]).unwrap();
        folder.publish(report(files).files()).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/report/browser.cjs");
    let status = Command::new("node").arg(script).env("SITES", root.path()).status();
    assert!(status.expect("cannot start node; run .ci/page").success());
}
