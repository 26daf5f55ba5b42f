//! The options that several commands share.

use std::path::PathBuf;
use tidbench_measure::{Grid, Selection};
use tidbench_results::Shard;

/// Any value would do; it is fixed so that runs can be compared.
pub(crate) const DEFAULT_SEED: u64 = 1;

#[derive(clap::Args)]
pub(crate) struct Out {
    /// The folder for results, plots and exports
    #[arg(long = "out", value_name = "DIR", default_value = "tidbench-out")]
    pub(crate) folder: PathBuf,
}

#[derive(clap::Args, Clone, Default)]
pub(crate) struct Plugins {
    /// A C or C++ table behind tidbench.h, as a library or one source file; may be repeated
    #[arg(long = "plugin", value_name = "FILE")]
    pub(crate) paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection (comma lists; `tidbench list` shows the names)")]
pub(crate) struct Select {
    /// quick, full, gate, targets or FILE.toml [default: quick; for the gate, gate]
    #[arg(long)]
    suite: Option<String>,
    #[command(flatten)]
    pub(crate) plugins: Plugins,
    /// Measure only part K of N, from 1; compared strategies stay together
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub(crate) shard: Option<Shard>,
    /// The seed of ids and orders [default: 1]
    #[arg(long)]
    pub(crate) seed: Option<u64>,
    #[command(flatten)]
    pub(crate) axes: Grid,
}

impl Select {
    pub(crate) fn selection(&self, default_suite: &str) -> Selection {
        Selection {
            suite: self.suite.as_deref().unwrap_or(default_suite).into(),
            axes: self.axes.clone(),
        }
    }
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    match numbers {
        Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
        _ => Err("give K/N with K from 1 to N, such as 2/4"),
    }
}
