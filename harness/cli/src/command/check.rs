use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins};
use crate::progress::Bar;
use crate::worker::{self, Role};
use crate::{Registry, compiled};
use std::path::PathBuf;
use std::time::Duration;
use tidbench_check::{Candidate, Options, QUICK_EFFORT};
use tidbench_results::{Cell, Origin, RunKind, names};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Plug-ins to check, as with --plugin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Tables to check [default: the plug-ins if there are any, otherwise all but the peers, and the
    /// signal ring]
    #[arg(long, value_delimiter = ',')]
    strategy: Vec<String>,
    #[command(flatten)]
    plugins: Plugins,
    /// Check the peers too. Some of them have faults
    #[arg(long)]
    peers: bool,
    /// Hazards to run [default: all]
    #[arg(long, value_delimiter = ',')]
    hazard: Vec<String>,
    /// Hazards to leave out
    #[arg(long, value_delimiter = ',', value_name = "HAZARD")]
    skip: Vec<String>,
    /// Properties whose absence is a fault
    #[arg(long, value_delimiter = ',', value_name = "PROPERTY")]
    require: Vec<String>,
    /// Search for races for this long, such as 10m, and try larger sizes for longer
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration, conflicts_with = "quick")]
    search_time: Option<Duration>,
    /// Make a fifth of the usual search, as the gate does
    #[arg(long)]
    quick: bool,
    /// Stop at the first fault
    #[arg(long)]
    fail_fast: bool,
    /// The seed of every random choice
    #[arg(long, default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    out: Out,
}

pub(super) fn run(mut args: Args, registry: fn() -> Registry) -> CommandResult {
    args.plugins.paths.append(&mut args.files);
    draft::produce(RunKind::Check, &args.out, &[], |draft| check_selection(&args, registry, draft))
}

fn check_selection(args: &Args, registry: fn() -> Registry, draft: &mut Draft) -> CommandResult {
    let (_, listings) = worker::ours(&args.plugins)?;
    let mut tables = candidates(registry, &args.plugins)?;
    for name in &args.strategy {
        names::find("strategy", name, &tables, |table| table.name().to_owned())
            .map_err(Exit::bad_input)?;
    }
    let mut named = worker::loaded(&listings, &args.plugins);
    named.extend(args.strategy.iter().map(String::as_str));
    tables.retain(|table| {
        named.contains(&table.name())
            || if table.origin() == Origin::Peer { args.peers } else { named.is_empty() }
    });

    let is_ring = |name: &&String| tidbench_gpu::HAZARDS.iter().any(|(known, _)| known == name);
    let (of_ring, of_tables): (Vec<_>, Vec<_>) = args.hazard.iter().partition(is_ring);
    let mut options = Options::new(args.seed, &of_tables, &Vec::from_iter(&args.require))
        .and_then(|options| options.skipping(&args.skip))
        .map_err(Exit::bad_input)?;
    if of_tables.is_empty() && !of_ring.is_empty() {
        options.hazards.clear();
    }
    options.effort = if args.quick { QUICK_EFFORT } else { 1.0 };
    options.search_time = args.search_time.unwrap_or_default();
    options.fail_fast = args.fail_fast;

    draft.results.run.seed = args.seed;
    draft.begin()?;
    draft.results.cells = check(&tables, options)?;
    let everything = named.is_empty() && args.hazard.is_empty();
    if everything || !of_ring.is_empty() {
        let wanted = |cell: &Cell| everything || of_ring.contains(&&cell.key.workload);
        draft.results.cells.extend(tidbench_gpu::hazards().into_iter().filter(wanted));
    }
    Ok(())
}

/// The Rust tables and the plug-ins. A worker names the plug-ins, as this process never loads one.
pub(super) fn candidates(
    registry: fn() -> Registry,
    plugins: &Plugins,
) -> CommandResult<Vec<Candidate>> {
    let (_, listings) = worker::ours(plugins)?;
    let named = worker::loaded(&listings, plugins).into_iter().zip(&plugins.paths);
    let plugins = named.map(|(name, path)| Candidate::plugin(name, compiled::library(path), path));
    Ok(registry().candidates().into_iter().chain(plugins).collect())
}

pub(super) fn check(tables: &[Candidate], mut options: Options) -> CommandResult<Vec<Cell>> {
    options.program = crate::program::name();
    let launcher =
        worker::launcher(&worker::this_program(), Role::Check, &Plugins::default(), None);
    let bar = Bar::new(tables.len() * options.selected().count());
    let checked = tidbench_check::run(&launcher, tables, &options, |cell| {
        bar.working_on(&cell.key);
        bar.step();
    });
    checked.map_err(|e| Exit::unjudged(format_args!("cannot start a process: {e}")))
}
