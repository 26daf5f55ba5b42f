//! What the two `cargo bench` targets share, and all of them that needs neither framework.

mod cells;
mod counted;
mod options;
mod saved_counts;

pub use cells::{Cells, contender};
pub use counted::{Counted, count};
pub use options::Options;

use clap::Parser;
use std::process::ExitCode;

/// Runs a benchmark target. It starts itself again to try cells, so this must be all of its `main`.
pub fn main(target: impl FnOnce(Options) -> anyhow::Result<()>) -> ExitCode {
    let outcome = match std::env::args_os().nth(1).is_some_and(|first| first == cells::WORKER) {
        true => cells::serve(),
        false => target(Options::parse()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
