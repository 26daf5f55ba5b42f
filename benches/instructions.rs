//! Instructions per operation, counted by iai-callgrind.
//!
//! iai-callgrind reads the process's own arguments and ends the process, so this program starts
//! itself for it:
//!
//! ```text
//! instructions -> instructions with JOBS -> runner -> valgrind -> instructions with JOB
//! ```

use anyhow::{Context, Result, ensure};
use iai_callgrind_runner::api::EventKind;
use iai_callgrind_runner::runner::metrics::Metric;
use iai_callgrind_runner::runner::summary::{BenchmarkSummary, ToolMetricSummary};
use std::env;
use std::io::{Seek, stdin};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use tidbench_benches::{Counted, contender};
use tidbench_measure::{COUNTED_FUNCTION, Job, Solo};

/// Set where jobs are handed to iai-callgrind. They come on standard input.
const JOBS: &str = "TIDBENCH_COUNT_JOBS";
/// The job, under valgrind.
const JOB: &str = "TIDBENCH_COUNT_JOB";

fn main() -> ExitCode {
    if env::var_os(JOBS).is_some() {
        handover::start();
        return ExitCode::SUCCESS;
    }
    tidbench_benches::main(|options| match env::var(JOB) {
        Ok(job) => run(&serde_json::from_str(&job)?),
        Err(_) => {
            // Cargo does not rebuild for this, though the paths that it built in are then stale.
            ensure!(
                Path::new(env!("CARGO_BIN_EXE_iai-callgrind-runner")).exists(),
                "the target folder has moved since the build; delete it and try again"
            );
            let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("instructions");
            tidbench_benches::count(&options, &folder, count)
        }
    })
}

fn count(jobs: &[Job]) -> Counted {
    let mut input = tempfile::tempfile()?;
    serde_json::to_writer(&input, jobs)?;
    input.rewind()?;
    let output = Command::new(env::current_exe()?)
        .arg("--output-format=json")
        .env(JOBS, "")
        .stdin(input)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "iai-callgrind failed, as it says above");
    let summaries = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let totals: Vec<_> = summaries
        .map(|summary| instructions(&summary?).context("callgrind gave no count"))
        .collect::<Result<_>>()?;
    ensure!(totals.len() == jobs.len(), "iai-callgrind left cells out; unset IAI_CALLGRIND_FILTER");
    Ok(totals)
}

fn instructions(summary: &BenchmarkSummary) -> Option<u64> {
    let total = &summary.profiles.iter().next()?.summaries.total.summary;
    let ToolMetricSummary::Callgrind(events) = total else { return None };
    let Metric::Int(count) = *events.diff_by_kind(&EventKind::Ir)?.metrics.left()? else {
        return None;
    };
    Some(count)
}

fn run(job: &Job) -> Result<()> {
    Ok(Solo(&contender(job)?, job).run().map(drop)?)
}

/// iai-callgrind's `main` must be expanded in the target's root file.
mod handover {
    use super::*;
    use iai_callgrind::{
        Bench, BinaryBenchmark, BinaryBenchmarkConfig, Callgrind, Command, EntryPoint,
        binary_benchmark_group,
    };

    fn benchmarks() -> Result<Vec<BinaryBenchmark>> {
        let jobs: Vec<Job> = serde_json::from_reader(stdin().lock())?;
        let benchmark = |job: &Job| {
            let mut command = Command::new(env::current_exe()?);
            command.env(JOB, serde_json::to_string(job)?);
            let name = job.key.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            Ok(BinaryBenchmark::new(name).bench(Bench::new("round").command(command)).clone())
        };
        jobs.iter().map(benchmark).collect()
    }

    binary_benchmark_group!(
        name = cells;
        benchmarks = |group: &mut BinaryBenchmarkGroup| {
            group.binary_benchmarks(benchmarks().expect("the parent sends jobs"))
        }
    );

    iai_callgrind::main!(
        config = BinaryBenchmarkConfig::default().tool(
            Callgrind::with_args(["--cache-sim=no"])
                .entry_point(EntryPoint::Custom(COUNTED_FUNCTION.into()))
        );
        binary_benchmark_groups = cells
    );

    pub(super) fn start() {
        main();
    }
}
