//! `check` as its users meet it. The child is this test program, running `child`.

mod careless;
mod flaws;
mod reports;
mod rust_tables;
mod unjudged;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};
use tidbench_check::{Candidate, Options, run, serve};
use tidbench_child::Launcher;
use tidbench_results::Cell;
use tidstore_plugin::Plugin;

const PLUGIN_VARIABLE: &str = "TIDBENCH_TEST_PLUGIN";

#[test]
#[ignore = "the other tests run this as their child"]
fn child() {
    let mut candidates = rust_tables::candidates();
    let plugin = env::var_os(PLUGIN_VARIABLE).map(|path| Plugin::load(path).unwrap());
    candidates.extend(plugin.map(Candidate::plugin));
    let _not_a_child = serve(&candidates);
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

/// Builds `tables/NAME.c`, once in each run.
fn library(name: &str) -> PathBuf {
    static BUILT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("check-{name}.so"));
    if !built.contains(&library) {
        let crate_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        let fresh = library.with_extension(std::process::id().to_string());
        let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
        cc.args(["-O2", "-shared", "-fPIC", "-pthread", "-I"])
            .arg(crate_folder.join("../../include"));
        cc.arg(crate_folder.join(format!("tests/check/tables/{name}.c"))).arg("-o").arg(&fresh);
        assert!(cc.status().expect("a C compiler is installed").success());
        fs::rename(fresh, &library).unwrap();
        built.push(library.clone());
    }
    library
}

/// Checks the C table `name` with `flaw` switched on.
fn check_c(name: &str, flaw: &str, options: &Options) -> Vec<Cell> {
    let library = library(name);
    let launcher = launcher().with_env(PLUGIN_VARIABLE, &library).with_env("TIDBENCH_FLAW", flaw);
    let candidate = Candidate::plugin(Plugin::load(library).unwrap());
    run(&launcher, &[candidate], options, |_| {}).unwrap()
}

fn check_rust(name: &str, options: &Options) -> Vec<Cell> {
    let mut candidates = rust_tables::candidates();
    candidates.retain(|candidate| candidate.name() == name);
    assert_eq!(candidates.len(), 1, "{name}");
    run(&launcher(), &candidates, options, |_| {}).unwrap()
}

/// Whether the cell shows a fault or a missing property, with any of the `|`-separated `reasons`.
fn shows(cell: &Cell, reasons: &str) -> bool {
    let detail = cell.detail.as_deref().unwrap_or_default();
    (cell.status.is_failure() || cell.holds == Some(false))
        && reasons.split('|').any(|reason| detail.contains(reason))
}

/// Asserts that there is no fault, and that of the properties checked just `held` hold.
/// `bounded-stall` is left out: whether it holds depends on the machine's speed.
fn assert_sound(cells: &[Cell], held: &[&str]) {
    for cell in cells.iter().filter(|cell| cell.key.workload != "bounded-stall") {
        assert!(!cell.status.is_failure(), "{cell:#?}");
        assert_eq!(cell.holds == Some(true), held.contains(&&*cell.key.workload), "{cell:#?}");
    }
}
