use crate::advice::{self, Wishes};
use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins};
use crate::{Registry, worker};
use tidbench_check::Options;
use tidbench_measure::{Grid, Selection, pattern};
use tidbench_results::{Origin, RunKind};
use tidbench_trace::Trace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// From `tidbench record`, or a list of ids
    trace: String,
    #[command(flatten)]
    plugins: Plugins,
    /// How your program numbers its threads: kernel, counter, recycled [default: it could be any]
    #[arg(long, value_delimiter = ',')]
    scheme: Vec<String>,
    /// The most memory that one table may take, such as 64KiB
    #[arg(long, value_name = "SIZE", value_parser = |size: &str| parse_size::parse_size(size))]
    max_bytes: Option<u64>,
    /// Properties that the table must have, as in `check`
    #[arg(long, value_delimiter = ',', value_name = "PROPERTY")]
    require: Vec<String>,
    #[command(flatten)]
    out: Out,
}

pub(super) fn run(args: Args, registry: fn() -> Registry) -> CommandResult {
    draft::produce(RunKind::Advice, &args.out, &[], |draft| advise(&args, registry, draft))
}

fn advise(args: &Args, registry: fn() -> Registry, draft: &mut Draft) -> CommandResult {
    let trace = Trace::load(args.trace.as_ref()).map_err(Exit::bad_input)?;
    let (workers, listings) = worker::ours(&args.plugins)?;
    let pattern = format!("{}{}", pattern::TRACE, args.trace);
    let flags = advice::WORKLOADS.map(|workload| ("workload", workload)).into_iter();
    let flags = flags.chain(args.scheme.iter().map(|scheme| ("scheme", scheme.as_str())));
    let axes = Grid::of(flags.chain([("pattern", &*pattern), ("threads", "1")]))
        .map_err(Exit::bad_input)?;
    let plan =
        Selection { suite: "quick".into(), axes }.plan(&listings).map_err(Exit::bad_input)?;

    let mut required = Options::new(DEFAULT_SEED, &[], &args.require).map_err(Exit::bad_input)?;
    required.hazards.clear();

    draft.begin()?;
    draft.results.notes = advice::describe(&trace);
    super::run::measure(&workers, &plan.groups, draft)?;
    let mut tables = super::check::candidates(registry, &args.plugins)?;
    tables.retain(|table| table.origin() != Origin::Specimen);
    draft.results.cells.extend(super::check::check(&tables, required)?);
    if !tidbench_child::interrupted() {
        let advice = advice::choose(&draft.results.cells, &Wishes { max_bytes: args.max_bytes });
        draft.results.notes.extend(advice.reasons);
        draft.results.recommended = advice.strategy;
    }
    Ok(())
}
