//! The table of speed and memory targets.

use crate::samples::{self, key, lookup, results, timed, with};
use crate::{assert_has, line, report};
use tidbench_results::Origin::{Bundled, Floor, Peer, Plugin};
use tidbench_results::metric::{BYTES, INSTRUCTIONS};
use tidbench_results::{Cell, Key, Status};

fn row(cells: impl Into<Vec<Cell>>, mark: &str) -> String {
    line(&report([results("run", cells.into())]).targets(&crate::our_targets()), mark)
}

fn exact(strategy: &str, origin: tidbench_results::Origin, pattern: &str, ns: f64) -> Cell {
    with(Cell::new(key(strategy, "lookup", pattern, 1, 4096), origin, Status::Ok), "ns_per_op", ns)
}

#[test]
fn a_row_gives_its_worst_cell_and_its_geometric_mean() {
    let cells = [
        exact("fixed", Bundled, "dense", 0.1),
        exact("mine", Plugin, "dense", 0.1),
        exact("adaptive", Bundled, "dense", 1.0),
        exact("boxcar", Peer, "dense", 6.0),
        exact("adaptive", Bundled, "two-ended", 2.0),
        exact("scc", Peer, "two-ended", 9.0),
        exact("papaya", Peer, "two-ended", 3.0),
    ];
    let row = row(cells, "dense and two-ended | 2×");
    assert_has(&row, "| 1.50× | 3.00× | adaptive | papaya | lookup, pattern two-ended,");
    assert!(row.ends_with("| missed in 1 of 2 |"), "{row}");
}

#[test]
fn an_interval_that_holds_the_target_is_called_noise() {
    let result = |peer| {
        row([lookup("adaptive", Bundled, 1.0), lookup("boxcar", Peer, peer)], "two-ended | 2×")
    };
    assert!(result(3.0).ends_with("| met |"));
    assert!(result(2.0).ends_with(", within noise |"));
    assert!(result(1.5).ends_with("| missed |"));
    assert_has(&result(3.0), "× to ");
}

#[test]
fn instructions_are_counted_over_the_floor() {
    let own = |name, origin, count| {
        with(timed(key(name, "own", "dense", 1, 1), origin, 1.0), INSTRUCTIONS, count)
    };
    let result =
        |count| row([own("floor", Floor, 5.0), own("local", Bundled, count)], "instructions");
    assert_has(&result(13.0), "| 8 |");
    assert!(result(13.0).ends_with("| met |") && result(14.0).ends_with("| missed |"));
}

#[test]
fn the_floor_is_taken_from_both_sides_where_a_target_says_so() {
    let scan = |name, origin, ns| {
        with(Cell::new(key(name, "scan", "dense", 1, 4096), origin, Status::Ok), "ns_per_op", ns)
    };
    let result = |ours, peer| {
        let cells = [
            scan("floor", Floor, 4.0),
            scan("adaptive", Bundled, ours),
            scan("boxcar", Peer, peer),
        ];
        row(cells, "scan, dense")
    };
    assert_has(&result(4.5, 6.0), "| 0.25× |");
    assert!(result(5.0, 6.0).ends_with("| met |") && result(5.1, 6.0).ends_with("| missed |"));
    assert!(result(5.0, 4.0).ends_with("| not measured |"));
}

#[test]
fn memory_is_judged_against_maps_alone() {
    let sized = |name, origin, bytes| with(exact(name, origin, "kernel", 1.0), BYTES, bytes);
    let cells = [
        sized("adaptive", Bundled, 50.0),
        sized("scc", Peer, 100.0),
        sized("rwlock-vec", Peer, 10.0),
    ];
    assert_has(&row(cells, "4096 kernel ids"), "| 0.50× | adaptive | scc |");
}

#[test]
fn the_default_is_judged_against_our_best() {
    let result = |ns| {
        row(
            [exact("adaptive", Bundled, "os", ns), exact("sharded", Bundled, "os", 1.0)],
            "one default",
        )
    };
    assert!(result(1.2).ends_with("| met |") && result(1.3).ends_with("| missed |"));
}

#[test]
fn giving_up_misses_a_target() {
    let refused = Cell { status: Status::Refused, ..exact("adaptive", Bundled, "os", 1.0) };
    let row = row([refused, exact("sharded", Bundled, "os", 1.0)], "one default");
    assert!(row.contains("| refused |") && row.ends_with("| missed |"), "{row}");
}

#[test]
fn rows_without_cells_say_so() {
    assert_eq!(
        report([samples::check()]).targets(&crate::our_targets()).matches("not measured").count(),
        15
    );
    let mut full = samples::full();
    let fixed = full.cells.iter().filter(|cell| cell.key.strategy == "fixed");
    let local = Vec::from_iter(fixed.map(|cell| Cell {
        key: Key { strategy: "local".into(), ..cell.key.clone() },
        ..cell.clone()
    }));
    full.cells.extend(local);
    let table = report([full]).targets(&crate::our_targets());
    assert_eq!(table.matches("not measured").count(), 1);
    assert_has(&line(&table, "instructions"), "not measured");
}
