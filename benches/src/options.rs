//! `cargo bench` gives every target the same arguments, so both take criterion's.

use clap::ArgAction;
use regex::Regex;

/// The command line.
#[derive(clap::Parser)]
#[command(
    bin_name = "cargo bench --",
    about = "Times tidbench's workloads and counts their instructions",
    after_help = "criterion's other options, such as --measurement-time, apply to the timings."
)]
pub struct Options {
    /// Only the cells whose names match this regular expression
    filter: Option<Regex>,
    /// The filter is a whole name
    #[arg(long)]
    exact: bool,
    /// Name the cells, and run nothing
    #[arg(long)]
    pub list: bool,
    /// Keep this run under a name
    #[arg(long, short, value_name = "NAME")]
    pub(crate) save_baseline: Option<String>,
    /// Compare with the run of this name, not with the last one
    #[arg(long, short, value_name = "NAME", conflicts_with = "save_baseline")]
    pub(crate) baseline: Option<String>,
    /// With `--bench instructions`: count this suite's one-thread cells, and no others
    #[arg(long, value_name = "NAME|FILE.toml")]
    pub(crate) suite: Option<String>,

    #[arg(long, hide = true)]
    bench: bool,
    #[arg(long, hide = true)]
    test: bool,
    #[arg(long, hide = true)]
    ignored: bool,
    #[arg(long = "verbose", short = 'v', short_alias = 'n', hide = true, action = ArgAction::Count,
        aliases = ["quiet", "noplot", "discard-baseline", "quick", "nocapture", "show-output",
            "include-ignored"])]
    _criterion_flags: u8,
    #[arg(long = "color", short = 'c', hide = true,
        aliases = ["colour", "baseline-lenient", "load-baseline", "format", "profile-time",
            "sample-size", "warm-up-time", "measurement-time", "nresamples", "noise-threshold",
            "confidence-level", "significance-level", "plotting-backend", "output-format"])]
    _criterion_settings: Vec<String>,
}

impl Options {
    /// Whether the cell called `name` is selected.
    pub fn admit(&self, name: &str) -> bool {
        let matches = |filter: &Regex| match self.exact {
            true => filter.as_str() == name,
            false => filter.is_match(name),
        };
        !self.ignored && self.filter.as_ref().is_none_or(matches)
    }

    /// Under `cargo test --benches` or `--test`, cells are only tried.
    pub(crate) fn only_try(&self) -> bool {
        self.test || !self.bench
    }
}
