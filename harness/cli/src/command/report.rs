use crate::exit::{Exit, Outcome};
use crate::options::Out;
use crate::{draft, terminal};
use itertools::Itertools;
use std::path::PathBuf;
use tidbench_report::{Folder, Report};
use tidbench_results::Results;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One run, its shards, or runs of several commits: results files, or the folders that hold them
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
        terminal::show(report.targets());
        return Ok(());
    }
    let mut folder = Folder::claim(&args.out.folder)?;
    if let Some(joined) = report.joined() {
        if let Some(earlier) = folder.results(&args.files)?.filter(|earlier| earlier != joined) {
            folder.keep(&earlier)?;
        }
        folder.save(joined)?;
    }
    draft::present(&report, folder)
}
