use crate::exit::{Exit, Outcome};
use crate::options::Out;
use crate::output;
use itertools::Itertools;
use std::path::PathBuf;
use tidbench_report::Report;
use tidbench_results::Results;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One run, its shards, or runs of several commits
    #[arg(required = true, value_name = "RESULTS.json")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    out: Out,
    /// Print only the table of speed and memory targets, and write nothing
    #[arg(long)]
    targets: bool,
}

pub(super) fn run(args: Args) -> Outcome {
    let files =
        args.files.iter().map(|path| Results::load(path)).try_collect().map_err(Exit::bad_input)?;
    let report = Report::new(files).map_err(Exit::bad_input)?;
    if args.targets {
        output::show(report.targets());
        return Ok(());
    }
    args.out.check()?;
    output::report(&report, &args.out)
}
