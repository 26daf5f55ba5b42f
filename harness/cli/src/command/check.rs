use crate::Registry;
use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins};
use crate::progress::Bar;
use crate::worker::{self, Role};
use std::path::PathBuf;
use tidbench_check::{Candidate, Options};
use tidbench_results::{Cell, Origin, RunKind, names};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Plug-ins to check, as with --plugin
    #[arg(value_name = "LIB.so")]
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

    draft.results.run.seed = args.seed;
    draft.begin()?;
    draft.results.cells = check(&tables, options, &args.plugins)?;
    let everything = named.is_empty() && args.hazard.is_empty();
    if everything || !of_ring.is_empty() {
        let wanted = |cell: &Cell| everything || of_ring.contains(&&cell.key.workload);
        draft.results.cells.extend(tidbench_gpu::hazards().into_iter().filter(wanted));
    }
    Ok(())
}

/// Loads the plug-ins into this process, so call it only once a worker has survived that.
pub(super) fn candidates(
    registry: fn() -> Registry,
    plugins: &Plugins,
) -> CommandResult<Vec<Candidate>> {
    Ok(registry().with_plugins(&plugins.paths, None).map_err(Exit::bad_input)?.candidates())
}

pub(super) fn check(
    tables: &[Candidate],
    mut options: Options,
    plugins: &Plugins,
) -> CommandResult<Vec<Cell>> {
    options.program = crate::program::name();
    options.plugin_words = plugins
        .paths
        .iter()
        .flat_map(|path| ["--plugin".into(), path.display().to_string()])
        .collect();
    let launcher = worker::launcher(&worker::this_program(), Role::Check, plugins, None);
    let bar = Bar::new(tables.len() * options.selected().count());
    let checked = tidbench_check::run(&launcher, tables, &options, |cell| {
        bar.working_on(&cell.key);
        bar.step();
    });
    checked.map_err(|e| Exit::unjudged(format_args!("cannot start a process: {e}")))
}
