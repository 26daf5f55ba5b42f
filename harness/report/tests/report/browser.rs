//! The page in headless Chromium. `.ci/page` installs it and runs these.

use crate::{report, samples};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;
use tidbench_report::Folder;

/// Opens the page in frames that may not run scripts, and prints what a reader would find there.
const OBSERVER: &str = include_str!("browser.html");

fn observe(page: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let observer = folder.path().join("observer.html");
    let page = json!(page).to_string().replace('<', "\\u003c");
    fs::write(&observer, OBSERVER.replace("PAGE", &page)).unwrap();
    let output = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()))
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"])
        .args(["--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(format!("file://{}", observer.display()))
        .output()
        .expect("cannot start Chromium; install it, or name it in CHROMIUM");
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let (seen, _) = seen.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_str(seen).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_works_on_a_phone_with_scripts_off() {
    let folder = tempfile::tempdir().unwrap();
    let newer = samples::later(samples::full(), 1);
    let files = [
        samples::full(),
        newer,
        samples::check(),
        samples::gate(),
        samples::heap(),
        samples::awkward(),
    ];
    Folder::claim(folder.path()).unwrap().publish(report(files).files()).unwrap();
    let seen = observe(&fs::read_to_string(folder.path().join("index.html")).unwrap());

    assert_eq!(seen["firstSection"], "Findings");
    assert_eq!(seen["overflow"], 0);
    assert_eq!(seen["foreign"], 0);
    assert_eq!(seen["requests"], 0);
    assert_eq!(seen["clippedLabels"], json!([]));
    assert_eq!(seen["nameIsText"], true);
    assert!(seen["smallestText"].as_f64().unwrap() >= 7.5, "{seen}");
    for kind in ["rows", "marks"] {
        let count = |when: &str, whose: &str| seen[when][whose][kind].as_u64().unwrap();
        assert!(count("before", "boxcar") > 0, "{seen}");
        assert_eq!(count("after", "boxcar"), 0);
        assert_eq!(count("after", "segmented"), count("before", "segmented"));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_observer_notices_a_bad_page() {
    let page = r#"<div style="width:900px">wide</div><img src="none.png">
        <div class="panels"><svg width="20" height="20">
        <text y="15">far too long</text></svg></div>"#;
    let seen = observe(page);
    assert!(seen["overflow"].as_u64().unwrap() > 0);
    assert_eq!(seen["foreign"], 1);
    assert_eq!(seen["clippedLabels"], json!(["far too long"]));
    assert_eq!(seen["nameIsText"], false);
}
