//! The files that other programs read.

use crate::plots::text_of;
use crate::samples::{self, judged, lookup, results, with};
use crate::{assert_has, written};
use serde_json::{Value, json};
use tidbench_results::{Cell, Metric, Origin, Status, Verdict};

const NAME: &str = "lookup/fixed/pattern=dense/threads=1/ids=4096/value_bytes=8";

fn one_right_and_one_wrong() -> tidbench_results::Results {
    let mut cell = with(lookup("fixed", Origin::Bundled, 1.0), "bytes", 123_456_789.0);
    cell.metrics
        .insert("ns_per_op".into(), Metric::sampled(vec![1.0, 2.0, 2.0, 2.0, 2.0, 3.0]).unwrap());
    results(
        "run",
        vec![cell, Cell { status: Status::Wrong, ..lookup("cheat", Origin::Plugin, 0.1) }],
    )
}

#[test]
fn trackers_get_right_answers_in_the_right_direction() {
    let files = written([one_right_and_one_wrong()]);
    let json = |name: &str| serde_json::from_str::<Value>(&files[name]).unwrap();
    let bencher = json("bencher.json");
    assert_eq!(bencher.as_object().unwrap().len(), 1);
    assert_eq!(
        bencher[NAME]["ns_per_op"],
        json!({"value": 2.0, "lower_value": 1.0, "upper_value": 3.0})
    );
    let smaller = json!([
        {"name": format!("{NAME} bytes"), "unit": "bytes", "value": 123_456_789.0},
        {"name": format!("{NAME} ns_per_op"), "unit": "ns", "value": 2.0, "range": "1 to 3"},
    ]);
    assert_eq!(json("benchmark-smaller.json"), smaller);
    assert_eq!(json("benchmark-bigger.json")[0]["name"], format!("{NAME} ops_per_s"));
}

#[test]
fn the_benchmark_action_never_gets_an_empty_list() {
    let wrong = Cell { status: Status::Wrong, ..lookup("cheat", Origin::Plugin, 0.1) };
    let files = written([results("run", vec![wrong])]);
    let json = |name: &str| serde_json::from_str::<Value>(&files[name]).unwrap();
    let count = |name, value| json!([{"name": name, "unit": "count", "value": value}]);
    assert_eq!(json("benchmark-bigger.json"), count("cells passed", 0));
    assert_eq!(json("benchmark-smaller.json"), count("cells failed or not judged", 1));
}

#[test]
fn csv_has_a_row_for_each_cell_and_no_formulas() {
    let files = written([one_right_and_one_wrong(), samples::awkward()]);
    let mut reader = csv::Reader::from_reader(files["results.csv"].as_bytes());
    let header = reader.headers().unwrap().clone();
    let rows = Vec::from_iter(reader.records().map(Result::unwrap));
    assert_eq!(rows.len(), 7);
    assert!(rows.iter().chain([&header]).flatten().all(|field| !field.starts_with('=')));
    let row = rows.iter().find(|row| row.iter().any(|field| field == "123456789")).unwrap();
    let field = |name| &row[header.iter().position(|column| column == name).unwrap()];
    assert_eq!(["strategy", "ns_per_op_high", "bytes"].map(field), ["fixed", "3", "123456789"]);
}

#[test]
fn junit_fails_what_the_command_fails() {
    let counts = |run| written([run])["junit.xml"].clone();
    assert_has(&counts(samples::check()), r#"tests="9" failures="1" errors="1" skipped="2""#);
    assert_has(&counts(samples::gate()), r#"tests="4" failures="2" errors="0" skipped="0""#);
    let hang =
        Cell { status: Status::Hung, expected: true, ..judged("a", Verdict::Regressed, 1.0) };
    assert_has(&counts(results("gate", vec![hang])), r#"failures="0" errors="1""#);
    assert!(text_of(&counts(samples::awkward())).contains("onerror"));
}

#[test]
fn names_are_unique_across_runs() {
    let xml = &written([one_right_and_one_wrong(), samples::gate()])["junit.xml"];
    assert_eq!(xml.matches(&format!("{NAME}\"")).count(), 1);
    assert_eq!(xml.matches(&format!("{NAME} #2\"")).count(), 1);
}

#[test]
fn the_job_summary_leads_with_the_verdict_and_folds_unchanged_rows() {
    let summary = &written([samples::gate()])["summary.md"];
    assert!(summary.starts_with("**Gate failed"));
    let (open, folded) = summary.split_once("<details>").unwrap();
    assert!(
        open.contains("/segmented/") && !open.contains("/fixed/") && folded.contains("/fixed/")
    );
}

#[test]
fn the_job_summary_stays_under_githubs_limit() {
    let cells = (0..1200).map(|n| judged(&format!("{n:01000}"), Verdict::Same, 1.0));
    let summary = &written([results("gate", cells.collect())])["summary.md"];
    assert!(summary.len() < 1 << 20);
    assert_has(&summary[summary.len() - 200..], "</details> The rest does not fit");
}

#[test]
fn markdown_shows_names_as_text() {
    let summary = &written([samples::awkward()])["summary.md"];
    assert_has(summary, r#"=\<img src=x onerror="go()"\>\|\*a\*,\\u{1b}\[2J ../\&"#);
    let mut prose = summary.lines().filter(|line| !line.starts_with("$ "));
    assert!(prose.all(|line| !line.replace(r"\<", "").contains("<img")));
}
