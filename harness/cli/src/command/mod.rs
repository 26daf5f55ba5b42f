//! The commands, a file each.

mod advise;
mod check;
mod compare;
mod completions;
mod gate;
mod gpu;
mod list;
mod record;
mod report;
mod run;

use crate::exit::{self, CommandResult};
use crate::{Registry, worker};
use clap::CommandFactory;

#[derive(clap::Parser)]
#[command(name = "tidbench", version, about, long_about = None, after_help = exit::HELP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Describe every name that the other commands take
    List(list::Args),
    /// Check and measure a few tables, and say which to take
    Compare(compare::Args),
    /// Measure speed and memory
    Run(run::Args),
    /// Look for the faults that real profilers shipped, and probe properties
    Check(check::Args),
    /// Fail if the head is slower, bigger or more wrong than the base
    Gate(gate::Args),
    /// Draw plots, a page and exports from results files
    Report(report::Args),
    /// Run a program and record its threads
    Record(record::Args),
    /// Recommend a table for a recorded program
    Advise(advise::Args),
    /// Probe a GPU runtime
    Gpu(gpu::Args),
    /// Print a script that completes commands and options in your shell
    Completions(completions::Args),
    #[command(hide = true)]
    Worker(worker::Args),
}

impl Command {
    pub(crate) fn run(self, registry: fn() -> Registry) -> CommandResult {
        match self {
            Self::List(args) => list::run(args),
            Self::Compare(args) => compare::run(args, registry),
            Self::Run(args) => run::run(args),
            Self::Check(args) => check::run(args, registry),
            Self::Gate(args) => gate::run(args),
            Self::Report(args) => report::run(args),
            Self::Record(args) => record::run(args),
            Self::Advise(args) => advise::run(args, registry),
            Self::Gpu(args) => gpu::run(args),
            Self::Completions(args) => completions::run(args, Cli::command()),
            Self::Worker(args) => worker::run(args, registry),
        }
    }
}
