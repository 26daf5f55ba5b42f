use crate::Workspace;
use tidbench_results::Status;

#[test]
fn a_faulty_plugin_fails_with_a_command_that_repeats_it() {
    let work = Workspace::new();
    work.plugin("my table.so", &["ON_GET=id&=~1"]);
    work.run("check --plugin 'my table.so' --hazard random-operations", 1);
    let [cell] = &work.results().cells[..] else { panic!("only the plug-in is checked") };
    work.run(cell.repeat.as_ref().unwrap().strip_prefix("tidbench ").unwrap(), 1);
    assert_eq!(work.cell("array").detail, cell.detail);
}

#[test]
fn a_source_file_is_compiled_and_a_failure_names_it() {
    let work = Workspace::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../check/tests/check/cases/throws.cpp");
    work.run(
        &format!("check {} --hazard id-values,overflow --quick", shlex::try_quote(source).unwrap()),
        1,
    );
    let cells = work.results().cells;
    assert!(cells[0].repeat.as_ref().unwrap().contains("throws.cpp"));
    assert_eq!(cells[1].same_cause_as.as_deref(), Some("id-values"));
    work.run("check missing.c", 2);
}

#[test]
fn expected_failures_do_not_fail_the_check() {
    let work = Workspace::new();
    work.run("check --strategy aborting-array,fixed --hazard lifetime-limit,signal-deadlock", 0);
    assert_eq!(
        [work.cell("aborting-array").status, work.cell("fixed").status],
        [Status::Crashed, Status::Refused]
    );
    assert!(
        work.results()
            .cells
            .iter()
            .any(|cell| cell.key.policy.is_some() && cell.status == Status::Hung)
    );
}
