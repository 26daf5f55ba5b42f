use crate::exit::{CommandResult, Exit};
use crate::options::Out;
use crate::{draft, terminal};
use itertools::Itertools;
use std::path::PathBuf;
use tidbench_report::{Folder, Report};
use tidbench_results::{Results, file};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One run, its shards, or runs of several commits: results files, or the folders that hold them
    #[arg(required = true, value_name = "RESULTS.json")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    out: Out,
    /// Print only a table of speed and memory targets, and write nothing [default: tidbench's own]
    #[arg(long, value_name = "FILE.toml", require_equals = true)]
    targets: Option<Option<PathBuf>>,
}

pub(super) fn run(args: Args) -> CommandResult {
    let files =
        args.files.iter().map(|path| Results::load(path)).try_collect().map_err(Exit::bad_input)?;
    let report = Report::new(files).map_err(Exit::bad_input)?;
    if let Some(path) = &args.targets {
        let text = path.as_deref().map(file::read_text).transpose().map_err(Exit::bad_input)?;
        let targets = text.as_deref().unwrap_or(include_str!("../../targets.toml")).parse();
        terminal::show(report.targets(&targets.map_err(Exit::bad_input)?));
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
