use crate::exit::{CommandResult, Exit};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file to write
    #[arg(long, value_name = "TRACE")]
    out: PathBuf,
    /// The program and its arguments. Its exit status becomes ours
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> CommandResult {
    match tidbench_trace::record(&args.out, &args.command) {
        Ok(status) => tidbench_trace::exit_like(status),
        Err(e) if e.is_bad_usage() => Err(Exit::bad_input(e)),
        Err(e) => Err(Exit::unjudged(e)),
    }
}
