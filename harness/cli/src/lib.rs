//! Benchmarks, correctness checks and CI gates for tables with one slot per thread.
//!
//! As a library, this gives a strategy of your own the whole command line:
//!
//! ```no_run
//! # use tidstore::Strategy;
//! use tidbench::{Origin, Registry};
//!
//! # fn with<Mine: Strategy>() -> std::process::ExitCode {
//! tidbench::main(|| Registry::standard().with_strategy::<Mine>(Origin::Plugin))
//! # }
//! ```

mod advice;
mod command;
mod exit;
mod options;
mod output;
mod progress;
mod worker;

pub use output::build;
pub use tidbench_registry::Registry;
pub use tidbench_results::Origin;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "tidbench", version, about, long_about = None, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: command::Command,
}

/// Runs the command line on the tables that `registry` gives. Child processes run it again, so it
/// must be all that `main` does.
pub fn main(registry: fn() -> Registry) -> ExitCode {
    exit::conclude(Cli::parse().command.run(registry))
}
