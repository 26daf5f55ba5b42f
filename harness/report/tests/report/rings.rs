//! The plain answer to which pool and batch to choose.

use crate::samples::{results, with};
use crate::{assert_has, report, written};
use tidbench_results::metric::OPS_PER_S;
use tidbench_results::{Cell, Key, Origin, Status};

/// A cell that sends `rate` packets a second, or hangs if that is `None`.
fn ring(pool: u32, batch: u32, rate: Option<f64>) -> Cell {
    let key = Key {
        strategy: "adaptive".into(),
        workload: "dispatch".into(),
        device: Some("model".into()),
        policy: Some("busy-only".into()),
        pool: Some(pool),
        batch: Some(batch),
        packets: Some(1000),
        ..Key::default()
    };
    match rate {
        Some(rate) => with(Cell::new(key, Origin::Bundled, Status::Ok), OPS_PER_S, rate),
        None => Cell { expected: true, ..Cell::new(key, Origin::Bundled, Status::Hung) },
    }
}

fn summary(cells: impl Into<Vec<Cell>>) -> String {
    report([results("run", cells.into())]).summary()
}

#[test]
fn a_setting_that_did_not_wrap_the_ring_is_neither_safe_nor_the_fastest() {
    let text = summary([
        ring(16, 1, Some(10.0)),
        ring(64, 1, Some(20.0)),
        ring(64, 32, None),
        ring(1024, 32, Some(900.0)),
    ]);
    assert_has(&text, "busy-only (modelled): safe from deadlock with pool 16/64 and batch 1.");
    assert_has(&text, "The fastest safe setting is pool 64 and batch 1,");
    assert_has(
        &text,
        "too short to wrap the ring with pool 1024 and batch 32; use --packets 1121.",
    );
}

#[test]
fn a_tables_refusal_does_not_make_a_setting_unsafe() {
    let mut refused = Cell { status: Status::Refused, ..ring(64, 1, None) };
    refused.key.strategy = "fixed".into();
    let text = summary([ring(16, 1, Some(10.0)), ring(64, 1, Some(10.0)), refused]);
    assert_has(&text, "safe from deadlock with all 2 settings.");
}

#[test]
fn finishing_on_the_stalled_model_does_not_make_a_setting_safe() {
    let stalled = |batch| {
        let mut cell = ring(64, batch, Some(10.0));
        cell.key.schedule = Some("stalled".into());
        cell
    };
    let text = summary([stalled(8), stalled(32), ring(64, 32, None)]);
    assert_has(&text, "no setting was shown to be safe from deadlock.");
    assert_has(&text, "which hides deadlocks, ran pool 64 and batch 8.");
}

#[test]
fn the_fastest_setting_is_chosen_among_cells_that_are_otherwise_alike() {
    let mut many_threads = ring(16, 1, Some(900.0));
    many_threads.key.threads = Some(8);
    let text = summary([ring(16, 1, Some(10.0)), ring(64, 1, Some(20.0)), many_threads]);
    assert_has(&text, "with all 2 settings. The fastest safe setting is pool 64 and batch 1,");
}

#[test]
fn a_policy_is_plotted_against_batch_with_profiling_on() {
    let cells = [(1, true), (32, true), (1, false), (32, false), (64, false)].map(|(batch, on)| {
        let mut cell = ring(64, batch, Some(10.0));
        cell.key.profiling = Some(on);
        cell
    });
    let plot = &written([results("run", cells.into())])["batch-dispatch-modelled.svg"];
    assert!(plot.contains("profiling on") && !plot.contains("profiling off"), "{plot}");
}
