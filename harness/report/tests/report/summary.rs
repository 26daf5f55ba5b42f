//! What the terminal says.

use crate::samples::{self, judged, key, lookup, results, timed};
use crate::{assert_has, line, report};
use tidbench_results::Origin::{Bundled, Floor, Peer, Plugin};
use tidbench_results::{Cell, Metric, Results, Status, Verdict, metric::NS_PER_OP};

fn summary(cells: impl Into<Vec<Cell>>) -> String {
    report([results("run", cells.into())]).summary()
}

fn steady(mut cell: Cell, samples: impl IntoIterator<Item = f64>) -> Cell {
    cell.metrics.insert(NS_PER_OP.into(), Metric::sampled(Vec::from_iter(samples)).unwrap());
    cell
}

fn exactly(strategy: &str, origin: tidbench_results::Origin, ns: f64) -> Cell {
    steady(lookup(strategy, origin, ns), [ns; 9])
}

#[test]
fn the_winner_is_set_against_the_floor_and_the_best_peer() {
    let peers = [exactly("boxcar", Peer, 3.0), exactly("papaya", Peer, 6.0)];
    let text = summary(
        [&[exactly("floor", Floor, 0.5), exactly("segmented", Bundled, 1.0)], &peers[..]].concat(),
    );
    assert_eq!(line(&text, "lookup dense"), "lookup dense segmented 1 ns 2.00× boxcar 3.00×");
}

#[test]
fn a_plug_in_is_set_against_the_floor_that_pays_its_call() {
    let floors = [exactly("floor", Floor, 0.5), exactly("floor-plugin", Floor, 2.0)];
    let text = summary(
        [&floors[..], &[exactly("mine", Plugin, 3.0), exactly("fixed", Bundled, 1.0)]].concat(),
    );
    assert_has(&line(&text, "mine ok"), "1.50×");
    assert_has(&line(&text, "fixed ok"), "2.00×");
}

#[test]
fn ties_are_decided_by_paired_samples() {
    let drift = || (1..=9).map(f64::from);
    let verdict = |second: Vec<f64>| {
        let cells =
            [steady(lookup("a", Bundled, 1.0), drift()), steady(lookup("b", Bundled, 1.0), second)];
        line(&summary(cells), "lookup dense")
    };
    assert_eq!(verdict(drift().map(|ns| ns * 1.02).collect()), "lookup dense a 5.00 ns");
    let either_side = drift().zip([1.1, 0.95].into_iter().cycle()).map(|(ns, by)| ns * by);
    assert_eq!(verdict(either_side.collect()), "lookup dense tie: a, b 5.00 ns");
}

#[test]
fn neither_giving_up_nor_a_wrong_answer_nor_the_scheduler_wins() {
    let at = |name, threads, ns| timed(key(name, "own", "dense", threads, 8), Bundled, ns);
    let text = summary([
        at("fixed", 1, 1.0),
        Cell { status: Status::Refused, ..at("fixed", 2, 1.0) },
        Cell { status: Status::Wrong, ..at("cheat", 1, 0.1) },
        Cell { status: Status::Wrong, ..at("cheat", 2, 0.1) },
        at("segmented", 1, 2.0),
        at("segmented", 2, 2.0),
        at("segmented", 8, 900.0),
        at("sharded", 1, 3.0),
        at("sharded", 2, 3.0),
        at("sharded", 8, 3.0),
    ]);
    assert_has(&text, "own dense segmented");
    assert!(text.starts_with("2 cells failed."), "{text}");
}

#[test]
fn a_narrow_selection_says_why_a_peer_did_not_run() {
    let cell = Cell::new(key("boxcar", "lookup", "kernel", 1, 8), Peer, Status::Unsupported);
    let text = summary([cell.because("it chooses its own ids")]);
    assert_has(&text, "boxcar unsupported");
    assert_has(&text, "Reason: it chooses its own ids");
}

#[test]
fn each_strategy_gives_its_own_limit() {
    let refused = |name, limit: u32| {
        Cell { status: Status::Refused, ..lookup(name, Bundled, 1.0) }
            .because(format!("past {limit}"))
    };
    let text = summary([refused("fixed", 4095), refused("growing", 1 << 24)]);
    assert!(text.contains("4095") && text.contains("16777216"), "{text}");
}

#[test]
fn a_full_run_fits_two_screens_and_gives_each_reason_once() {
    let text = report([samples::full()]).summary();
    assert!(text.lines().count() <= 120, "{text}");
    assert_eq!(text.matches("past the limit").count(), 1);
    assert_has(&text, "busy-only (modelled) 49 of 64");
    assert!(!text.contains("chooses its own ids"));
}

#[test]
fn check_shows_its_matrix_and_how_to_repeat_a_fault() {
    let text = report([samples::check()]).summary();
    assert!(text.starts_with("Check failed: 2 faults in mine."), "{text}");
    assert_eq!(line(&text, "growth-race"), "growth-race CRASHED ok refused wrong");
    assert_eq!(line(&text, "fork"), "fork NO yes no -");
    assert_has(&text, "a reader touched freed memory tidbench check --plugin mine.so --seed 7");
    assert_has(&text, "hazard busy-only (modelled) ring-deadlock hung");
}

#[test]
fn the_gate_leads_with_its_verdict_and_lists_only_changes() {
    let text = report([samples::gate()]).summary();
    assert!(text.starts_with("Gate failed: 2 regressed, 1 improved, 1 same."), "{text}");
    assert_has(&line(&text, "/segmented/"), "+6.0% (+5.0% to +7.0%)");
    assert_has(&line(&text, "/growing/"), "allocations_per_op 0 1 from zero");
    assert!(!text.contains("/fixed/"));
}

#[test]
fn a_gate_passes_only_if_it_compared_something() {
    let verdict = |cells| line(&report([results("gate", cells)]).summary(), "Gate");
    assert_eq!(verdict(vec![]), "Gate not judged: no cell was compared.");
    assert_eq!(verdict(vec![judged("a", Verdict::Added, 1.0)]), "Gate not judged: 1 added.");
    assert_eq!(verdict(vec![judged("a", Verdict::Improved, 0.5)]), "Gate passed: 1 improved.");
}

#[test]
fn probes_and_advice_give_their_conclusions() {
    let text = report([samples::heap()]).summary();
    assert_has(&text, "The limit is a cap.");
    assert_eq!(line(&text, "default"), "default ok 8 MiB");
    let advice = results("advise", vec![lookup("sharded", Bundled, 1.0)]);
    assert!(report([advice.clone()]).summary().starts_with("No strategy can be recommended."));
    let advice = Results { recommended: Some("sharded".into()), ..advice };
    assert!(report([advice]).summary().starts_with("Recommended: sharded."));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let text = report([samples::awkward()]).summary();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
    assert_has(&text, r"\u{1b}[2J");
}

#[test]
fn a_claim_is_about_one_table_and_says_where_it_loses() {
    let at = |name, origin, pattern, ns| {
        steady(timed(key(name, "lookup", pattern, 1, 8), origin, ns), [ns; 9])
    };
    let text = summary([
        at("fixed", Bundled, "dense", 1.0),
        at("fixed", Bundled, "kernel", 8.0),
        at("sharded", Bundled, "dense", 9.0),
        at("sharded", Bundled, "kernel", 1.0),
        at("papaya", Peer, "dense", 8.0),
        at("papaya", Peer, "kernel", 4.0),
    ]);
    assert_has(&text, "fixed is 2.00× (2.00× to 2.00×) as fast as the peer papaya.");
    assert_has(
        &text,
        "faster in 1 of 2 pairs of workload and pattern, most of all in lookup on kernel (papaya, 2.00×)",
    );
}

#[test]
fn a_table_that_crashed_in_one_workload_is_not_the_fastest_in_another() {
    let own = |name, ns| timed(key(name, "own", "dense", 1, 1), Plugin, ns);
    let crashed = Cell::new(key("risky", "first-touch", "dense", 2, 64), Plugin, Status::Crashed);
    let text = summary([own("risky", 1.0), own("safe", 2.0), crashed]);
    assert_has(&text, "Fastest for own slots: safe.");
    assert_has(&text, "risky is not ranked, because it failed: crashed in first-touch.");
}

#[test]
fn the_users_table_comes_first() {
    let cells = vec![exactly("fixed", Bundled, 1.0), exactly("mine", Plugin, 3.0)];
    let text = summary(cells.clone());
    assert_eq!(line(&text, "mine"), "mine lookup 3.00 ns 1 of 1 2 of 2 fixed 3.00×");
    let files = crate::written([results("run", cells)]);
    for name in ["summary.md", "results.csv", "overview.svg", "junit.xml"] {
        assert!(files[name].find("mine").unwrap() < files[name].find("fixed").unwrap(), "{name}");
    }
}

#[test]
fn no_table_is_named_fastest_on_a_real_gpu() {
    let mut cells = [exactly("fixed", Bundled, 900.0), exactly("dashmap", Peer, 901.0)];
    assert_has(&summary(cells.clone()), "Winners");
    cells.iter_mut().for_each(|cell| cell.key.device = Some("cuda".into()));
    let text = summary(cells);
    assert!(!text.contains("Winners") && !text.contains("Fastest"), "{text}");
}
