use crate::Desk;
use tidbench_results::Status;

#[test]
fn a_faulty_plugin_fails_with_a_command_that_repeats_it() {
    let desk = Desk::new();
    desk.plugin("my table.so", &["ON_GET=id&=~1"]);
    desk.run("check --plugin 'my table.so' --hazard random-operations", 1);
    let [cell] = &desk.results().cells[..] else { panic!("only the plug-in is checked") };
    desk.run(cell.repeat.as_ref().unwrap().strip_prefix("tidbench ").unwrap(), 1);
    assert_eq!(desk.cell("array").detail, cell.detail);
}

#[test]
fn expected_failures_do_not_fail_the_check() {
    let desk = Desk::new();
    desk.run("check --strategy aborting-array,fixed --hazard lifetime-limit,signal-deadlock", 0);
    assert_eq!(
        [desk.cell("aborting-array").status, desk.cell("fixed").status],
        [Status::Crashed, Status::Refused]
    );
    assert!(
        desk.results()
            .cells
            .iter()
            .any(|cell| cell.key.policy.is_some() && cell.status == Status::Hung)
    );
}
