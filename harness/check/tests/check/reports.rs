//! What the cells say.

use crate::{check_c, check_rust, launcher, library, options};
use tidbench_check::{Candidate, Options, run};
use tidbench_results::{HazardKind, Status};

#[test]
fn a_refusal_is_a_result_and_no_fault() {
    let cell = check_c("array", "", &options(&["overflow"])).remove(0);
    assert_eq!(
        (cell.status, cell.hazard, cell.repeat),
        (Status::Refused, Some(HazardKind::Fault), None)
    );
    assert!(cell.detail.unwrap().starts_with("it refused id 256"));
}

#[test]
fn a_property_fails_only_when_it_is_required() {
    // The first holds, the second is absent, and the third does not apply.
    let properties = ["allocation-free-reads", "no-false-sharing", "bounded-stall"];
    let outcomes = |options| {
        let cells = check_c("own", "packed", &options);
        Vec::from_iter(cells.iter().map(|cell| (cell.status, cell.holds)))
    };
    let with = |failure| [(Status::Ok, Some(true)), (failure, Some(false)), (failure, None)];
    assert_eq!(outcomes(options(&properties)), with(Status::Unsupported));
    assert_eq!(
        outcomes(Options::new(1, &properties[..1], &properties).unwrap()),
        with(Status::Wrong)
    );
}

#[test]
fn a_failure_has_a_command_that_repeats_it() {
    let options = Options::new(7, &["overflow"], &[]).unwrap();
    let candidate = Candidate::plugin("table", library("tables/array.c", &[]), "my table.so");
    let launcher = launcher().with_env("TIDBENCH_FLAW", "aborts");
    let repeats = [
        run(&launcher, &[candidate], &options, |_| {}).unwrap(),
        check_rust("aborting-array", &options),
    ];
    let [plugin, specimen] = repeats.map(|mut cells| cells.remove(0).repeat.unwrap());
    assert_eq!(plugin, "tidbench check --plugin 'my table.so' --hazard overflow --seed 7");
    assert_eq!(specimen, "tidbench check --strategy aborting-array --hazard overflow --seed 7");
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let error =
        |hazards, required| Options::new::<&str>(1, hazards, required).unwrap_err().to_string();
    assert!(error(&["growth-rase"], &[]).contains(r#"did you mean "growth-race""#));
    assert!(error(&[], &["overflow"]).starts_with("unknown property"));
}
