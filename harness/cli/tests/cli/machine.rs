//! Whatever the machine does to a run, a correct table is not blamed.

use crate::Workspace;
use std::process::{Command, Stdio};
use tidbench_results::Status;

const CHECK: &str = "check table.so --hazard overflow,many-tables";
const RUN: &str = "run --suite brief.toml --strategy array --plugin table.so";

#[test]
fn a_preloaded_allocator_changes_nothing() {
    let work = Workspace::new();
    work.plugin("table.so", &[]);
    // Like jemalloc, it knows only the sizes of its own blocks.
    work.write("allocator.c", "void *malloc(unsigned long n) { return 0; }\nunsigned long malloc_usable_size(void *p) { __builtin_trap(); }");
    let mut cc = Command::new("cc");
    cc.args(["-w", "-shared", "-fPIC", "allocator.c", "-o", "allocator.so"])
        .current_dir(work.path(""));
    assert!(cc.status().unwrap().success());
    for line in [CHECK, RUN] {
        work.run_after("export LD_PRELOAD=$PWD/allocator.so", line, 0);
    }
}

#[test]
fn a_table_that_runs_into_a_limit_on_memory_is_not_judged() {
    let work = Workspace::new();
    let reserve = "static char *volatile room; if (!room) *(room = malloc(1ul << 30)) = 1";
    work.plugin("table.so", &[&format!("ON_CREATE={reserve}")]);
    for line in [CHECK, RUN] {
        work.run(line, 0);
        assert!(work.run_after("ulimit -v 900000", line, 3).stderr.contains("ulimit -v 900000"));
        assert_eq!(work.cell("array").status, Status::Unjudged);
    }
}

#[test]
fn a_table_that_reads_standard_input_finds_it_empty() {
    let work = Workspace::new();
    work.plugin("table.so", &["ON_CREATE=while (read(0, &(char){0}, 1) > 0)"]);
    for line in [CHECK, RUN] {
        let mut child =
            work.command(line).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let _held_open = child.stdin.take();
        assert_eq!(child.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn no_temporary_folder_is_needed() {
    let work = Workspace::new();
    work.plugin("table.so", &[]);
    for line in [CHECK, RUN] {
        work.run_after("export TMPDIR=/absent", line, 0);
    }
}

#[test]
fn output_that_nobody_reads_does_not_change_the_exit_status() {
    let work = Workspace::new();
    for (line, status) in [("run --suite brief.toml --strategy fixed", 0), ("run --suite quik", 2)]
    {
        let closed = || std::io::pipe().unwrap().1;
        let ended = work.command(line).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ended.code(), Some(status));
    }
}

#[test]
fn shells_get_completions() {
    let script = Workspace::new().run("completions bash", 0).stdout;
    assert!(script.contains("--value-bytes") && script.contains("complete -F"));
}
