//! Results files as users keep them.

use tidbench_results::{Results, Status};

const FORMAT_1: &str = r#"{"format": 1, "machine": {"cpu": "x", "cores": 2},
  "build": {"rustc": "r", "commit": "c"},
  "cells": [{"strategy": "segmented", "origin": "bundled", "workload": "lookup", "pattern": "dense",
    "threads": 1, "ids": 4096, "status": "ok",
    "metrics": {"ns_per_op": {"value": 1.3, "low": 1.2, "high": 1.4}, "bytes": {"value": 65536}}}]}"#;

fn load(bytes: impl AsRef<[u8]>) -> Result<Results, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Results::load(file.path()).map_err(|e| e.to_string())
}

#[test]
fn format_1_opens_and_survives_a_round_trip() {
    let results = load(FORMAT_1).unwrap();
    let cell = &results.cells[0];
    assert_eq!(cell.key.to_string(), "lookup/segmented/pattern=dense/threads=1/ids=4096");
    assert_eq!((cell.status, cell.value("bytes")), (Status::Ok, Some(65536.0)));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/results.json");
    results.save(&path).unwrap();
    assert_eq!(Results::load(&path).unwrap(), results);
}

#[test]
fn byte_order_marks_change_nothing() {
    let marked = format!("\u{feff}{FORMAT_1}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(&marked), load(FORMAT_1));
    assert_eq!(load(utf16), load(FORMAT_1));
}

#[test]
fn bad_files_name_the_cause() {
    assert!(load(&FORMAT_1[..90]).unwrap_err().contains("cut off"));
    assert!(load("[1, 2]").unwrap_err().contains("not a tidbench results file"));
    assert!(load(r#"{"format": 2, "cells": 7}"#).unwrap_err().contains("upgrade tidbench"));
}
