use crate::Workspace;
use tidbench_results::{Metric, Results, Verdict};

/// The evidence that did not come out the same.
fn findings(work: &Workspace) -> Vec<(String, Verdict)> {
    let changes = work.results().cells.into_iter().flat_map(|cell| cell.changes);
    changes
        .filter(|change| change.verdict != Verdict::Same)
        .map(|change| (change.metric, change.verdict))
        .collect()
}

#[test]
fn plugins_are_compared_as_one_table_on_bytes_allocations_and_status() {
    let work = Workspace::new();
    work.plugin("base.so", &[]);
    let cases = [
        ("NAME=\"renamed\"", None),
        ("SPARE_PER_ID=8", Some("bytes")),
        ("ON_CREATE=void *volatile spare = malloc(1); free(spare)", Some("allocations")),
        ("ON_GET=abort()", Some("status")),
    ];
    for (switch, metric) in cases {
        work.plugin("head.so", &[switch]);
        let only = |verdict| Vec::from_iter(metric.map(|metric| (metric.to_owned(), verdict)));
        work.run("gate --suite brief.toml --base base.so --head head.so", metric.is_some().into());
        assert_eq!(findings(&work), only(Verdict::Regressed));
        work.run("gate --suite brief.toml --base head.so --head base.so", 0);
        assert_eq!(findings(&work), only(Verdict::Improved));
    }
}

#[test]
fn rules_accept_a_change_and_enforce_a_budget() {
    let work = Workspace::new();
    work.plugin("base.so", &[]);
    work.plugin("head.so", &["SPARE_PER_ID=8"]);
    let gate = "gate --suite brief.toml --base base.so --head head.so --rules rules.toml";
    work.write("rules.toml", "[[rule]]\ncells = 'lookup/*'\naccept = 'room for a tag'");
    work.run(gate, 0);
    work.plugin("crash.so", &["ON_GET=abort()"]);
    work.run(&gate.replace("head.so", "crash.so"), 1);
    work.run("gate --suite brief.toml --base crash.so --head crash.so", 3);
    work.write(
        "rules.toml",
        "[[rule]]\ncells = 'lookup/*'\naccept = 'room for a tag'\nbudget.bytes = 1000",
    );
    assert!(work.run(gate, 1).stdout.contains("budget"));
}

#[test]
fn live_sides_are_timed_in_pairs() {
    let work = Workspace::new();
    work.write("rules.toml", "[[rule]]\ncells = '*'\nthreshold-percent.ns_per_op = inf");
    work.run("gate --base tidbench --head tidbench --rules rules.toml --strategy fixed --workload own --threads 1 --ids 8", 0);
    let cell = work.cell("fixed");
    let time = cell.changes.iter().find(|change| change.metric == "ns_per_op").unwrap();
    assert_eq!(
        (cell.verdict, time.ratio.as_ref().unwrap().samples.len()),
        (Some(Verdict::Same), 6)
    );
}

#[test]
fn a_stored_base_counts_for_exact_figures_only() {
    let work = Workspace::new();
    work.run("run --suite brief.toml --strategy fixed,growing --out stored", 0);
    let stored = Results::load(&work.path("stored/results.json")).unwrap();
    let store = |name: &str, metric: &str, value| {
        let mut results = stored.clone();
        results.cells[0].metrics.insert(metric.into(), Metric::exact(value));
        results.save(&work.path(name)).unwrap();
    };
    let gate = |options, status| {
        work.run(
            &format!("gate --suite brief.toml --base base.json --head tidbench {options}"),
            status,
        )
    };

    store("base.json", "ns_per_op", 1e-9);
    gate("", 0);
    assert!(work.results().notes.iter().any(|note| note.starts_with("Time was not judged")));
    assert_eq!(
        [work.cell("fixed").verdict, work.cell("sharded").verdict],
        [Some(Verdict::Same), Some(Verdict::Added)]
    );
    gate("--seed 2", 3);
    assert!(gate("--strategy sharded", 3).stderr.contains("nothing was compared"));

    store("base.json", "bytes", 1.0);
    gate("--strategy fixed", 1);
    store("base.json", "instructions", 10.0);
    for (count, status) in [(10.0, 0), (11.0, 1), (0.0, 3)] {
        store("head.json", "instructions", count);
        gate("--strategy fixed --head-instructions head.json", status);
    }
    let mut skipping = stored.clone();
    skipping.cells[0].status = tidbench_results::Status::Unsupported;
    skipping.save(&work.path("head.json")).unwrap();
    assert!(
        work.run("gate --base base.json --head head.json", 3).stdout.starts_with("Gate not judged")
    );
    assert!(work.run("gate --base absent.json --head tidbench", 3).stderr.contains("no baseline"));
}

#[test]
fn a_head_that_ignores_clears_fails_with_the_cause_and_a_command_that_repeats_it() {
    let work = Workspace::new();
    work.plugin("base.so", &[]);
    work.plugin("head.so", &["ON_SET=if (!value) return 0"]);
    work.write(
        "clear.toml",
        "[[grid]]\nworkload = ['clear', 'lookup']\nthreads = 1\nids = 10\ntimed = false",
    );
    let said = work.run("gate --suite clear.toml --base base.so --head head.so", 1).stdout;
    assert!(
        said.starts_with("Gate failed: clears: it was ok, is wrong: id 0 has a value"),
        "{said}"
    );
    let repeat = work.cell("array").repeat.unwrap();
    work.run(repeat.strip_prefix("tidbench ").unwrap(), 1);
    assert_eq!(work.results().cells.len(), 1);
}

#[test]
fn a_new_fault_is_a_regression_and_one_in_both_is_only_shown() {
    let work = Workspace::new();
    work.plugin("base.so", &[]);
    // No workload reaches this.
    work.plugin("head.so", &["ON_GET=id &= ~(1ul << 40)"]);
    work.write("checked.toml", &format!("check = true\n{}", work.read("brief.toml")));
    let gate = |sides: &str, status| {
        work.run(&format!("gate --suite checked.toml {sides}"), status).stdout
    };
    assert!(
        gate("--base base.so --head head.so", 1).starts_with("Gate failed: a new fault, found by")
    );
    assert!(gate("--base head.so --head head.so", 0).contains("Both sides fail"));
    work.write("loose.toml", "[[rule]]\ncells = '*'\nthreshold-percent.ns_per_op = inf");
    assert!(
        gate("--base base.so --head head.so --workload lookup --rules loose.toml", 0)
            .contains("not checked")
    );
}
