use crate::advice;
use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins};
use crate::{Registry, worker};
use itertools::Itertools;
use std::path::PathBuf;
use tidbench_check::Options;
use tidbench_measure::{Grid, Listing, Selection};
use tidbench_report::{Wishes, choose};
use tidbench_results::{Origin, RunKind, names};
use tidbench_trace::Trace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Two or more tables: names from `tidbench list`, plug-ins, or C or C++ source files
    #[arg(required = true, num_args = 2.., value_name = "TABLE")]
    tables: Vec<String>,
    /// Decide on the ids of your program, from `tidbench record` or a list of ids
    #[arg(long, value_name = "FILE")]
    trace: Option<String>,
    /// How the traced program numbers its threads: kernel, counter, recycled [default: it could be any]
    #[arg(long, value_delimiter = ',', requires = "trace")]
    scheme: Vec<String>,
    /// The id patterns to decide on [default: dense,kernel]
    #[arg(long, value_delimiter = ',', conflicts_with = "trace")]
    pattern: Vec<String>,
    #[command(flatten)]
    needs: advice::Needs,
    /// Hazards to leave out
    #[arg(long, value_delimiter = ',', value_name = "HAZARD")]
    skip: Vec<String>,
    /// What to measure: a suite's name, or FILE.toml
    #[arg(long, default_value = "compare")]
    suite: String,
    #[command(flatten)]
    out: Out,
}

pub(super) fn run(args: Args, registry: fn() -> Registry) -> CommandResult {
    draft::produce(RunKind::Comparison, &args.out, &[], |draft| compare(&args, registry, draft))
}

fn compare(args: &Args, registry: fn() -> Registry, draft: &mut Draft) -> CommandResult {
    if let Some(table) = args.tables.iter().duplicates().next() {
        return Err(Exit::bad_input(format_args!("{table} is named twice; name different tables")));
    }
    let (files, registered): (Vec<_>, Vec<_>) =
        args.tables.iter().partition(|table| table.contains(['.', '/']));
    let plugins = Plugins { paths: files.into_iter().map(PathBuf::from).collect() };
    let (workers, listings) = worker::ours(&plugins)?;
    let mut tables = worker::loaded(&listings, &plugins);
    for name in registered {
        let is_table = |table: &&Listing| !matches!(table.origin, Origin::Floor | Origin::Specimen);
        let table = names::find("table", name, listings.iter().filter(is_table), |t| &t.name);
        tables.push(&table.map_err(Exit::bad_input)?.name);
    }

    let subjects = advice::with_floors(&tables, &listings);
    let strategies = subjects.iter().map(|&name| ("strategy", name));
    let patterns = args.pattern.iter().map(|pattern| ("pattern", pattern.as_str()));
    let axes = Grid::of(strategies.chain(patterns)).map_err(Exit::bad_input)?;
    let selection = Selection { suite: args.suite.clone(), axes };
    let mut groups = selection.plan(&listings).map_err(Exit::bad_input)?.groups;
    let mut facts = Vec::new();
    if let Some(path) = &args.trace {
        let trace = Trace::load(path.as_ref()).map_err(Exit::bad_input)?;
        groups.splice(..0, advice::replays(path, &trace, &args.scheme, &subjects, &listings)?);
        facts = advice::describe(&trace);
    }
    let options = Options::new(DEFAULT_SEED, &[], &args.needs.require)
        .and_then(|options| options.skipping(&args.skip))
        .map_err(Exit::bad_input)?;

    draft.begin()?;
    let mut candidates = super::check::candidates(registry, &plugins)?;
    candidates.retain(|candidate| tables.contains(&candidate.name()));
    draft.results.cells = super::check::check(&candidates, options)?;
    super::run::measure(&workers, &groups, draft)?;
    if tidbench_child::interrupted() {
        return Ok(());
    }

    let results = &mut draft.results;
    let wishes = Wishes { max_bytes: args.needs.max_bytes, needs_access_by_id: false };
    let choice = choose(&results.cells, wishes);
    results.recommended = choice.table;
    results.notes = choice.reasons;
    results.notes.extend(advice::cured_by_recycling(&results.cells));
    results.notes.extend(advice::unequal_calls(&results.cells));
    if !args.skip.is_empty() {
        results.notes.push(format!("Left out of the check: {}.", args.skip.join(", ")));
    }
    results.notes.extend(facts);
    Ok(())
}
