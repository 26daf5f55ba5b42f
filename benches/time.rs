//! Time per operation, as one thread sees it, under criterion.

use anyhow::{Context, Result};
use criterion::{BenchmarkFilter, Criterion, SamplingMode};
use itertools::Itertools;
use std::process::ExitCode;
use std::time::Duration;
use tidbench_benches::{Cells, contender};
use tidbench_measure::{Bench, Grid, Job};
use tidbench_results::{Key, Origin};

const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/time.toml");

// With criterion's own defaults, the suite would take over 20 minutes.
const WARM_UP: Duration = Duration::from_millis(50);
const MEASUREMENT: Duration = Duration::from_millis(300);
const SAMPLES: usize = 15;
const RESAMPLES: usize = 10_000;
/// Long enough to outweigh the clock, and short beside a sample.
const PASS: Duration = Duration::from_micros(500);

fn main() -> ExitCode {
    tidbench_benches::main(|options| {
        let mut criterion = Criterion::default()
            .warm_up_time(WARM_UP)
            .measurement_time(MEASUREMENT)
            .sample_size(SAMPLES)
            .nresamples(RESAMPLES)
            .without_plots()
            .configure_from_args()
            .with_benchmark_filter(BenchmarkFilter::AcceptAll);
        let (selected, mut cells) = (Cells::select(SUITE, Grid::default())?, Cells::new()?);
        for (key, origin) in &selected {
            let (group, id) = name(key, &selected);
            let name = format!("{group}/{id}");
            if !options.admit(&name) {
                continue;
            }
            if options.list {
                println!("{name}: benchmark");
            } else if let (_, Some(job)) = cells.attempt(key, *origin)? {
                time(&mut criterion, &group, &id, &job).context(name)?;
            }
        }
        criterion.final_summary();
        cells.finish()
    })
}

/// The cell's name in two parts, without the axes that tell it from no other cell of its workload.
/// Criterion cuts each part at 64 bytes, and cells whose names then agree swap baselines.
fn name(key: &Key, all: &[(Key, Origin)]) -> (String, String) {
    let siblings = || all.iter().filter(|(other, _)| other.workload == key.workload);
    let shown = key.axes().into_iter().enumerate().filter_map(|(place, (axis, value))| {
        let varies = siblings().any(|(other, _)| other.axes()[place].1 != value);
        Some(format!("{axis}={}", value?))
            .filter(|_| varies || ["pattern", "threads"].contains(&axis))
    });
    (format!("{}/{}", key.workload, key.strategy), { shown }.join("/"))
}

/// An iteration is an operation. Workloads run in whole passes, which time and check themselves, so
/// criterion is told what its number of operations took at the rate of as long a sample.
fn time(criterion: &mut Criterion, group: &str, id: &str, job: &Job) -> Result<()> {
    let mut bench = Bench::new(&contender(job)?, job, PASS)?;
    let mut ns_per_op = bench.sample(PASS)?.ns_per_op();
    let lasting =
        |ops: u64, ns_per_op: f64| Duration::from_nanos((ops as f64 * ns_per_op).ceil() as u64);
    criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(
        id,
        |bencher| {
            bencher.iter_custom(|ops| {
                let sample = bench.sample(lasting(ops, ns_per_op));
                ns_per_op =
                    sample.unwrap_or_else(|fault| panic!("{} is {fault}", job.key)).ns_per_op();
                lasting(ops, ns_per_op)
            });
        },
    );
    Ok(())
}
