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

// These macros panic if their reader has gone; `terminal` has functions that do not.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod advice;
mod command;
mod compiled;
mod draft;
mod exit;
mod options;
mod program;
mod progress;
mod terminal;
mod worker;

pub use program::build;
pub use tidbench_registry::Registry;
pub use tidbench_results::Origin;

use clap::Parser;
use std::process::ExitCode;

/// Runs the command line on the tables that `registry` gives. Child processes run it again, so it
/// must be all that `main` does.
pub fn main(registry: fn() -> Registry) -> ExitCode {
    let result = command::Cli::parse().command.run(registry);
    compiled::remove_all();
    exit::conclude(result)
}
