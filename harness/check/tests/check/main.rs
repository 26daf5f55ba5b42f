//! `check` as its users meet it. The child is this test program, running `child`.

mod careless;
mod cases;
mod explanations;
mod flags;
mod flaws;
mod reports;
mod rust_tables;
mod unjudged;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};
use tidbench_check::{Candidate, Options, QUICK_EFFORT, run, serve};
use tidbench_child::Launcher;
use tidbench_results::{Cell, Status};
use tidstore_plugin::Source;

#[test]
#[ignore = "the other tests run this as their child"]
fn child() {
    let _not_a_child = serve(&rust_tables::candidates());
}

fn launcher() -> Launcher {
    let args = ["child", "--exact", "--ignored", "--nocapture"];
    // libtest starts a thread before the memory meter can keep `malloc` to one arena.
    Launcher::new(env::current_exe().unwrap(), args).with_env("MALLOC_ARENA_MAX", "1")
}

/// No `hazards` means all of them.
fn options(hazards: &[&str]) -> Options {
    let seed = env::var("TIDBENCH_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    Options::new(seed, hazards, &[]).unwrap()
}

/// Every hazard, with short searches.
fn quick() -> Options {
    Options { effort: QUICK_EFFORT, ..options(&[]) }
}

/// A file under `tests/check`.
fn source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check").join(file)
}

/// Builds a file under `tests/check` with these macros defined, once in each run.
fn library(file: &str, macros: &[&str]) -> PathBuf {
    static BUILT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let name = [&[file], macros].concat().join("-").replace('/', "-");
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("check-{name}.so"));
    if !built.contains(&library) {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (fresh, flags) = (
            folder.path().join("table.so"),
            Vec::from_iter(macros.iter().map(|name| format!("-D{name}"))),
        );
        Source::new(&source(file))
            .unwrap()
            .compile_with(&fresh, &[], &flags)
            .unwrap_or_else(|error| panic!("{file}: {error}"));
        fs::rename(fresh, &library).unwrap();
        built.push(library.clone());
    }
    library
}

fn check_library(library: &Path, launcher: &Launcher, options: &Options) -> Vec<Cell> {
    run(launcher, &[Candidate::plugin("table", library, library)], options, |_| {}).unwrap()
}

/// Checks a file under `tests/check`, built with these macros defined.
fn check_file(file: &str, macros: &[&str], options: &Options) -> Vec<Cell> {
    check_library(&library(file, macros), &launcher(), options)
}

/// Checks `tables/NAME.c` with `flaw` switched on.
fn check_c(name: &str, flaw: &str, options: &Options) -> Vec<Cell> {
    let launcher = launcher().with_env("TIDBENCH_FLAW", flaw);
    check_library(&library(&format!("tables/{name}.c"), &[]), &launcher, options)
}

fn check_rust(name: &str, options: &Options) -> Vec<Cell> {
    let mut candidates = rust_tables::candidates();
    candidates.retain(|candidate| candidate.name() == name);
    assert_eq!(candidates.len(), 1, "{name}");
    run(&launcher(), &candidates, options, |_| {}).unwrap()
}

/// Whether the cell shows a fault or a missing property, with any of the `|`-separated `reasons` in
/// its detail or its explanation.
fn shows(cell: &Cell, reasons: &str) -> bool {
    let texts = || cell.detail.iter().chain(&cell.explanation);
    (cell.status.is_failure() || cell.holds == Some(false))
        && reasons.split('|').any(|reason| texts().any(|text| text.contains(reason)))
}

/// Asserts that no cell has a fault or is left unjudged, and that a good part were really tried.
fn assert_no_fault(cells: &[Cell]) {
    for cell in cells {
        assert!(!cell.status.is_failure() && cell.status != Status::Unjudged, "{cell:#?}");
    }
    let tried = cells.iter().filter(|cell| cell.status.is_judged() || cell.holds.is_some());
    assert!(3 * tried.count() > cells.len(), "most hazards did not apply");
}

/// As [`assert_no_fault`], and that of the properties checked just `held` hold.
/// `bounded-stall` is left out: whether it holds depends on the machine's speed.
fn assert_sound(cells: &[Cell], held: &[&str]) {
    assert_no_fault(cells);
    for cell in cells.iter().filter(|cell| cell.key.workload != "bounded-stall") {
        assert_eq!(cell.holds == Some(true), held.contains(&&*cell.key.workload), "{cell:#?}");
    }
}
