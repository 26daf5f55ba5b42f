//! The gate in a user's own repository.

use crate::Workspace;
use std::process::Command;
use tidbench_results::Verdict;

const GATE: &str = "gate --suite brief.toml --since HEAD";

fn git(work: &Workspace, line: &str) -> String {
    let identity = ["-c", "user.name=tidbench", "-c", "user.email=tidbench@example.invalid"];
    let ran = Command::new("git")
        .args(identity)
        .args(line.split(' '))
        .current_dir(work.path(""))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

/// A repository whose one commit has `table.c`, which takes its switches from `switches.h`.
fn repository() -> Workspace {
    let work = Workspace::new();
    work.write("table.c", &format!("#include \"switches.h\"\n{}", include_str!("table.c")));
    work.write("switches.h", "");
    work.write(".gitignore", "tidbench*\n*.so");
    for line in ["init --quiet", "add --all", "commit --quiet --message first"] {
        git(&work, line);
    }
    work
}

#[test]
fn the_working_tree_is_gated_against_a_commit_and_left_as_it_was() {
    let work = repository();
    work.run(&format!("{GATE} --plugin table.c"), 0);
    work.write("untracked.h", "#define SPARE_PER_ID 8");
    work.write("switches.h", "#include \"untracked.h\"");
    let state = || git(&work, "status --porcelain --ignored") + &git(&work, "count-objects");
    let before = state();
    let said = work.run(&format!("{GATE} --plugin table.c"), 1).stdout;
    assert!(said.starts_with("Gate failed: lookups: bytes rose"), "{said}");
    assert!(work.cell("array").repeat.unwrap().contains("--since HEAD --plugin table.c"));
    assert_eq!(state(), before);
}

#[test]
fn a_build_command_runs_afresh_for_each_side() {
    let work = repository();
    // Like a makefile that does not know the header, it would not notice the edit.
    let build = r#"--plugin t.so --build 'test -f t.so || cc $CFLAGS -shared -fPIC -I"$TIDBENCH_INCLUDE" table.c -o t.so'"#;
    work.write("switches.h", "#define SPARE_PER_ID 8");
    work.run(&format!("{GATE} {build}"), 1);
    work.write("switches.h", "#error");
    assert!(work.run(&format!("{GATE} {build}"), 3).stderr.contains("the head does not build"));
}

#[test]
fn mistakes_are_named() {
    let outside = Workspace::new().run("gate --since HEAD --plugin table.c", 2).stderr;
    assert!(outside.contains("in a git repository"));
    let work = repository();
    assert!(
        work.run("gate --since nothing --plugin table.c", 2).stderr.contains("is not a commit")
    );
    assert!(work.run(GATE, 2).stderr.contains("there is no crate here"));
}

#[test]
#[ignore = "it needs valgrind, and rests on a timing; .ci/gate runs it"]
fn a_plainly_slower_head_fails_on_time_and_instructions() {
    let work = repository();
    work.write("switches.h", "#define ON_GET for (volatile int turn = 0; turn < 200; turn++)");
    let said = work.run("gate --since HEAD --plugin table.c --workload lookup --pattern dense --threads 1 --ids 1000 --tables 1", 1).stdout;
    assert!(said.starts_with("Gate failed: lookups: "), "{said}");
    let changes = work
        .cell("array")
        .changes
        .into_iter()
        .filter(|change| change.verdict == Verdict::Regressed);
    assert_eq!(Vec::from_iter(changes.map(|change| change.metric)), ["ns_per_op", "instructions"]);
}
