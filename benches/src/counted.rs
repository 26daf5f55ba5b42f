//! The `instructions` target, but for the counting itself.

use crate::saved_counts::SavedCounts;
use crate::{Cells, Options, contender};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::path::Path;
use std::process::Command;
use tidbench_measure::{Grid, Job, Solo, host, workload};
use tidbench_results::{Key, Metric, Origin, metric};

/// The size at which `tidbench run` compares tables, so that `run --instructions` finds its cells.
const COMPARED_IDS: &str = "4096";

/// The instructions in one `Solo::run` of each job, in order.
pub type Counted = Result<Vec<u64>>;

/// Counts the selected cells with `counter`, and writes them into `folder`.
pub fn count(options: &Options, folder: &Path, counter: fn(&[Job]) -> Counted) -> Result<()> {
    let mut selected = select(options.suite.as_deref())?;
    selected.retain(|(key, _)| options.admit(&key.to_string()));
    if options.list {
        selected.iter().for_each(|(key, _)| println!("{key}: benchmark"));
        return Ok(());
    }
    let mut cells = Cells::new()?;
    if options.only_try() {
        selected.iter().try_for_each(|(key, origin)| cells.attempt(key, *origin).map(drop))?;
        return cells.finish();
    }

    SavedCounts::clear(folder)?;
    if Command::new("valgrind").arg("--version").output().is_err() {
        println!("Instructions are not counted: valgrind is not installed.");
        return Ok(());
    }
    if selected.is_empty() {
        println!("Instructions are not counted: no one-thread cell is selected.");
        return Ok(());
    }
    let saved = SavedCounts::open(folder, options)?;
    let tried: Vec<_> =
        selected.iter().map(|(key, origin)| cells.attempt(key, *origin)).try_collect()?;
    let (mut results, jobs): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
    results.iter_mut().for_each(|cell| cell.metrics.clear());

    let ready = Vec::from_iter(jobs.iter().flatten().cloned());
    eprintln!("Counting the instructions of {} cells.", ready.len());
    let counted =
        results.iter_mut().zip(&jobs).filter_map(|(cell, job)| Some((cell, job.as_ref()?)));
    for ((cell, job), total) in counted.zip_eq(on_all_cores(&ready, counter)?) {
        let per_op = per_op(job, total).with_context(|| job.key.to_string())?;
        cell.metrics.insert(metric::INSTRUCTIONS.into(), Metric::exact(per_op));
        println!("{per_op:10.3} {:>10}  {}", saved.change(&cell.key, per_op), cell.key);
    }
    saved.save(results)?;
    cells.finish()
}

/// By default, what the gate judges, and every table on the calls that matter most.
fn select(suite: Option<&str>) -> Result<Vec<(Key, Origin)>> {
    let countable = workload::ALL.iter().filter(|workload| workload.countable);
    let countable = Vec::from_iter(countable.map(|workload| workload.name));
    let compared = |workload, patterns: &[&'static str]| {
        let point = [("workload", workload), ("threads", "1"), ("ids", COMPARED_IDS)];
        Grid::of(patterns.iter().map(|&pattern| ("pattern", pattern)).chain(point))
    };
    let selections = match suite {
        Some(suite) => vec![(suite, Grid::default())],
        None => vec![
            // Naming the workloads brings in any that the suite lacks.
            ("gate", Grid::of(countable.iter().map(|&name| ("workload", name)))?),
            ("quick", compared("lookup", &["dense", "kernel"])?),
            ("quick", compared("own", &["dense"])?),
        ],
    };
    let cells = selections.into_iter().map(|(suite, axes)| Cells::select(suite, axes));
    cells.flatten_ok().process_results(|cells| {
        cells.filter(|(key, _)| workload::is_countable(key)).unique().collect()
    })
}

/// Counts do not depend on what else is running.
fn on_all_cores(jobs: &[Job], counter: fn(&[Job]) -> Counted) -> Counted {
    let share = jobs.len().div_ceil(host::cpus() as usize).max(1);
    std::thread::scope(|scope| {
        let shares =
            Vec::from_iter(jobs.chunks(share).map(|jobs| scope.spawn(move || counter(jobs))));
        shares
            .into_iter()
            .map(|share| share.join().expect("it reports errors"))
            .flatten_ok()
            .collect()
    })
}

fn per_op(job: &Job, total: u64) -> Result<f64> {
    ensure!(
        total > 0,
        "callgrind counted no instructions; build without `strip`, as it needs symbols"
    );
    Ok(total as f64 / Solo(&contender(job)?, job).run()? as f64)
}
