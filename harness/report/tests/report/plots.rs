//! The plots, and the folder that they are written to.

use crate::samples::{self, lookup, results};
use crate::{report, written};
use quick_xml::events::Event;
use tidbench_results::{Cell, Metric, Origin};

/// The text in an XML document, which must be well formed.
pub fn text_of(xml: &str) -> String {
    assert!(!xml.contains(|c: char| c.is_control() && c != '\n'));
    let (mut reader, mut text) = (quick_xml::Reader::from_str(xml), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Text(part) => text += &(part.decode().unwrap() + " "),
            Event::Start(tag) | Event::Empty(tag) => {
                assert_ne!(tag.name().as_ref(), b"img");
                assert!(tag.attributes().all(|attribute| attribute.is_ok()));
            }
            Event::Eof => return text,
            _ => {}
        }
    }
}

#[test]
fn a_full_run_draws_its_marks_within_the_size_limit() {
    let files = written([samples::full()]);
    let drawn = files.iter().filter(|(name, _)| name.ends_with(".svg") || name.ends_with(".html"));
    assert!(drawn.map(|(_, contents)| contents.len()).sum::<usize>() < 3_000_000);
    for (name, marks) in [
        ("overview.svg", &["refused", "†", "handles", "rwlock-vec"][..]),
        ("throughput-own.svg", &["refused", "more threads than cores", "M/s", "10000"]),
        ("memory-lookup.svg", &["refused", "KiB", "1000000"]),
        ("latency-first-touch.svg", &["refused", "µs"]),
        ("rings-dispatch-modelled.svg", &["(modelled)", "hung", "1001"]),
        ("batch-dispatch-modelled.svg", &["not GPU timings", "hung"]),
    ] {
        let text = text_of(&files[name]);
        marks.iter().for_each(|mark| assert!(text.contains(mark), "no {mark} in {name}"));
    }
    for (name, svg) in files.iter().filter(|(name, _)| name.ends_with(".svg")) {
        assert_eq!(svg.contains("dispatch"), svg.contains("modelled"), "{name}");
    }
}

#[test]
fn a_sweep_maps_its_hangs_and_leaves_out_runs_that_use_no_signal() {
    let text = text_of(&written([samples::replay()])["rings-replay-modelled.svg"]);
    assert!(!text.contains("profiling off") && text.contains("hung hung"), "{text}");
    let summary = report([samples::replay()]).summary();
    assert!(summary.lines().count() < 20, "{summary}");
    crate::assert_has(&summary, "(modelled) 36 of 49");
}

#[test]
fn the_overview_gives_each_cost_over_the_best() {
    let cell = |name, ns| samples::with(lookup(name, Origin::Bundled, ns), "ns_per_op", ns);
    let files = written([results("run", vec![cell("fixed", 2.0), cell("sharded", 7.0)])]);
    assert!(text_of(&files["overview.svg"]).contains("fixed 1.0× sharded 3.5×"));
}

#[test]
fn awkward_names_stay_text_and_inside_the_folder() {
    let files = written([samples::awkward(), samples::later(samples::awkward(), 1)]);
    assert!(
        files
            .keys()
            .all(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)))
    );
    let plots = Vec::from_iter(files.iter().filter(|(name, _)| name.ends_with(".svg")));
    assert!(plots.len() > 3);
    plots.iter().for_each(|(_, svg)| assert!(text_of(svg).contains("onerror")));
    assert!(!files["index.html"].contains("<img"));
}

#[test]
fn the_same_files_give_the_same_report() {
    let mut run = samples::full();
    run.cells = run.cells.into_iter().step_by(5).collect();
    let files = [run.clone(), samples::later(run, 1), samples::check(), samples::gate()];
    assert!(written(files.clone()) == written(files));
}

#[test]
fn extreme_figures_and_missing_axes_are_drawn_without_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let cells =
        [samples::full(), samples::gate(), samples::check(), samples::heap()].map(|run| run.cells);
    for round in 0..40 {
        let mut cells = rng.choose_multiple(cells[round % 8 % 5 % 4].iter().cloned(), round);
        for cell in &mut cells {
            let ratios = cell.changes.iter_mut().filter_map(|change| change.ratio.as_mut());
            for figure in cell.metrics.values_mut().chain(ratios) {
                let value = rng.choice([0.0, -1.0, 1e-300, 1.0, f64::MAX]).unwrap();
                *figure = Metric::sampled(vec![value; rng.usize(1..9)]).unwrap();
            }
            cell.key.threads = rng.choice([None, Some(0), Some(u32::MAX)]).unwrap();
            cell.key.pattern = cell.key.pattern.take().filter(|_| rng.bool());
        }
        let run = results("run", cells);
        for (name, svg) in written([run.clone(), samples::later(run, 1)]) {
            assert!(!name.ends_with(".svg") || !text_of(&svg).is_empty());
        }
    }
}

#[test]
fn the_overview_never_averages_unlike_workloads() {
    let cell = |name, workload, ns| {
        let key = samples::key(name, workload, "dense", 1, 8);
        samples::with(samples::timed(key, Origin::Bundled, ns), "ns_per_op", ns)
    };
    let cells = vec![
        cell("fixed", "own", 1.0),
        cell("fixed", "lookup", 8.0),
        cell("fixed", "scan", 1.0),
        cell("sharded", "own", 3.0),
        cell("sharded", "lookup", 2.0),
    ];
    let text = text_of(&written([results("run", cells)])["overview.svg"]);
    assert!(text.contains("fixed 1.0× sharded 3.0×"), "{text}");
    assert!(text.contains("in lookup dense fixed 4.0× sharded 1.0×"), "{text}");
}

#[test]
fn tables_with_no_workload_in_common_are_marked_partial() {
    let cells = [("fixed", "lookup"), ("sharded", "scan")].map(|(name, workload)| {
        samples::timed(samples::key(name, workload, "dense", 1, 64), Origin::Bundled, 1.0)
    });
    let text = text_of(&written([results("run", cells.into())])["overview.svg"]);
    assert!(text.contains("fixed partial sharded partial"), "{text}");
}

#[test]
fn a_plot_of_one_thread_count_gives_each_table_a_row() {
    let cells = ["fixed", "sharded"].map(|name| samples::lookup(name, Origin::Bundled, 1.0));
    let text = text_of(&written([results("run", cells.into())])["throughput-lookup.svg"]);
    assert!(text.contains("threads: 1;") && text.matches("sharded").count() == 2, "{text}");
}

#[test]
fn a_ring_map_shows_a_lone_hang_and_vouches_for_no_pool_that_never_wrapped() {
    let mut run = samples::full();
    let is_swept = |cell: &Cell| cell.key.policy.as_deref() == Some("same-owner");
    let is_lone =
        |cell: &Cell| cell.expected && cell.key.pool.zip(cell.key.batch) == Some((64, 256));
    run.cells.retain(|cell| is_swept(cell) || is_lone(cell));
    let text = text_of(&written([run])["rings-dispatch-modelled.svg"]);
    assert!(text.contains("pool 64 hung"), "{text}");
    assert!(text.contains("pool 256 1001") && text.contains("pool 1024 ? ?"), "{text}");
}

#[test]
fn the_curves_run_to_ten_thousand_threads_and_say_what_they_cannot_show() {
    let text = text_of(&written([samples::comparison()])["scaling.svg"]);
    for mark in ["Own slot", "First call", "Visit", "Memory", "10000", "contention"] {
        assert!(text.contains(mark), "no {mark} in {text}");
    }
}
