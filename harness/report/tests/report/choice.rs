//! Which table is recommended, and how a comparison reads.

use crate::samples::{self, key, timed, with};
use crate::{assert_has, line, report, written};
use tidbench_report::{Choice, Wishes, choose};
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::{Cell, Conclusion, Origin, Status};

fn cell(table: &str, workload: &str, pattern: &str, ns: f64, bytes: f64) -> Cell {
    let cell = timed(key(table, workload, pattern, 1, 64), Origin::Plugin, ns);
    with(with(cell, NS_PER_OP, ns), BYTES, bytes)
}

fn ended(status: Status, cell: Cell) -> Cell {
    Cell::new(cell.key, cell.origin, status)
}

#[track_caller]
fn assert_choice(Choice { table, reasons }: Choice, expected: &str, reason: &str) {
    assert_eq!(table.as_deref(), Some(expected), "{reasons:?}");
    assert_has(&reasons.join(" "), reason);
}

#[test]
fn speed_decides_and_memory_breaks_a_near_tie() {
    let cells = [
        Cell { origin: Origin::Floor, ..cell("floor", "lookup", "dense", 0.1, 1.0) },
        cell("large", "lookup", "dense", 1.0, 1000.0),
        cell("lean", "lookup", "dense", 1.1, 500.0),
        cell("slow", "lookup", "dense", 9.0, 100.0),
    ];
    let within = |max_bytes| choose(&cells, Wishes { max_bytes, ..Wishes::default() });
    assert_choice(within(None), "lean", "It holds 0.50× the memory of large, which decides");
    assert_choice(within(Some(200)), "slow", "Ruled out, over the memory limit: large, lean.");
    assert_eq!(within(Some(50)).table, None);
}

#[test]
fn a_table_that_is_faulty_or_was_not_judged_is_never_chosen() {
    for (status, reason) in [
        (Status::Crashed, "Ruled out, faulty in growth-race: racy."),
        (Status::Unjudged, "Ruled out, not judged for growth-race: racy."),
    ] {
        let mut cells = samples::comparison().cells;
        cells.iter_mut().find(|cell| cell.is_fault()).unwrap().status = status;
        assert_choice(choose(&cells, Wishes::default()), "lean", reason);
        cells.retain(|cell| cell.key.strategy == "racy");
        assert_eq!(choose(&cells, Wishes::default()).table, None);
    }
}

#[test]
fn refusing_ids_loses_unless_a_trace_shows_that_they_never_come() {
    let mut cells = vec![
        cell("array", "lookup", "dense", 1.0, 1.0),
        ended(Status::Refused, cell("array", "lookup", "kernel", 1.0, 1.0)),
        cell("map", "lookup", "dense", 4.0, 1.0),
        cell("map", "lookup", "kernel", 4.0, 1.0),
    ];
    let reason =
        "array was passed over because it did not take 64 kernel ids. Where both ran, it is 4.00×";
    assert_choice(choose(&cells, Wishes::default()), "map", reason);
    for (table, ns) in [("array", 1.0), ("map", 2.0)] {
        let replay = cells.push_mut(cell(table, "lookup", "trace:app", ns, 1.0));
        replay.key.scheme = Some("counter".into());
    }
    assert_choice(choose(&cells, Wishes::default()), "array", "array is 2.00× as fast as map");
}

#[test]
fn a_table_with_only_own_slots_is_compared_on_those_alone() {
    let cells = [
        cell("keys", "own", "dense", 2.0, 1.0),
        ended(Status::Unsupported, cell("keys", "lookup", "dense", 1.0, 1.0)),
        cell("map", "own", "dense", 3.0, 1.0),
        cell("map", "lookup", "dense", 0.1, 1.0),
    ];
    assert_choice(choose(&cells, Wishes::default()), "keys", "keys is 1.50× as fast as map");
    let by_id = Wishes { needs_access_by_id: true, ..Wishes::default() };
    assert_choice(choose(&cells, by_id), "map", "Ruled out, no access by id: keys.");
}

#[test]
fn a_comparison_gives_the_pick_the_margin_and_the_evidence() {
    let comparison = report([samples::comparison()]);
    assert_eq!(comparison.conclusion(), Conclusion::Failed);
    let text = comparison.summary();
    assert!(text.starts_with("Take lean."), "{text}");
    assert_has(&text, "as fast as locked");
    assert_eq!(line(&text, "faults"), "faults none in 1 hazard 1 FOUND none in 1 hazard");
    assert_has(&line(&text, "lookup on dense"), "racy, by");
    assert_eq!(line(&text, "memory, 10000"), "memory, 10000 threads 48.8 KiB 9.77 KiB 195 KiB");
    assert_has(&text, "a reader touched freed memory");
    assert_has(&text, "Contention among more than 2 cores.");
    assert_has(
        &written([samples::comparison()])["index.html"],
        "<pre>tidbench compare a.cpp</pre>",
    );
}
