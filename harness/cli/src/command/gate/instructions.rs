//! Counting a live side's instructions under callgrind.

use rayon::prelude::*;
use std::collections::HashMap;
use std::ffi::OsString;
use tidbench_gate::{Side, Source};
use tidbench_measure::{COUNTED_FUNCTION, Job, Jobs, Workers, workload};
use tidbench_results::{Key, Metric};

/// Instructions per operation in each of the side's cells that can be counted. A cell that fails is
/// left out, and so are all where valgrind is missing; the gate says what it could not compare.
pub(super) fn count(side: &Side, seed: u64) -> HashMap<Key, Metric> {
    let Source::Live(workers, plan) = &side.source else { return HashMap::new() };
    let mut jobs = Jobs::new(seed);
    let keys = plan.groups.iter().flat_map(|group| group.cells()).map(|(key, _)| key);
    let ready =
        Vec::from_iter(keys.filter(workload::is_countable).filter_map(|key| jobs.job(&key).ok()));
    // Counts do not depend on what else is running.
    ready.par_iter().filter_map(|job| Some((job.key.clone(), per_op(workers, job)?))).collect()
}

fn per_op(workers: &Workers, job: &Job) -> Option<Metric> {
    let scratch = tempfile::tempdir().ok()?;
    let file = scratch.path().join("counts");
    let options = [
        "--tool=callgrind".into(),
        "--quiet".into(),
        // Otherwise valgrind leaves its debugger's pipes in the temporary folder when it is killed.
        "--vgdb=no".into(),
        format!("--toggle-collect={COUNTED_FUNCTION}").into(),
        format!("--dump-after={COUNTED_FUNCTION}").into(),
        OsString::from_iter(["--callgrind-out-file=".as_ref(), file.as_os_str()]),
    ];
    let ops = Workers(workers.0.under("valgrind", options)).run_once(job).ok()?;
    let dump = std::fs::read_to_string(file.with_extension("1")).ok()?;
    let total: u64 =
        dump.lines().find_map(|line| line.strip_prefix("totals: "))?.trim().parse().ok()?;
    Some(Metric::exact(total as f64 / ops as f64))
}
