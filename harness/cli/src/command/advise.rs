use crate::advice::{self, IN_C_TOO};
use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins};
use crate::{Registry, worker};
use itertools::Itertools;
use tidbench_check::Options;
use tidbench_report::{Wishes, choose};
use tidbench_results::{Origin, RunKind};
use tidbench_trace::{Scheme, Trace};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// From `tidbench record`, or a list of ids
    trace: String,
    #[command(flatten)]
    plugins: Plugins,
    /// How your program numbers its threads: kernel, counter, recycled [default: it could be any]
    #[arg(long, value_delimiter = ',')]
    scheme: Vec<String>,
    #[command(flatten)]
    needs: advice::Needs,
    #[command(flatten)]
    out: Out,
}

pub(super) fn run(args: Args, registry: fn() -> Registry) -> CommandResult {
    draft::produce(RunKind::Advice, &args.out, &[], |draft| advise(&args, registry, draft))
}

fn advise(args: &Args, registry: fn() -> Registry, draft: &mut Draft) -> CommandResult {
    let trace = Trace::load(args.trace.as_ref()).map_err(Exit::bad_input)?;
    let (workers, listings) = worker::ours(&args.plugins)?;
    // Someone who brings C or C++ tables cannot adopt one that only Rust can call.
    let is_for_c = !args.plugins.paths.is_empty();
    let tables = listings.iter().filter(|table| match table.origin {
        Origin::Plugin => true,
        Origin::Bundled | Origin::Peer => !is_for_c || table.name == IN_C_TOO,
        Origin::Floor | Origin::Specimen => false,
    });
    let tables = tables.map(|table| table.name.as_str()).collect_vec();
    let subjects = advice::with_floors(&tables, &listings);

    // Recycled ids are measured even where they do not decide, to see whether they would be a cure.
    let recycled = Scheme::Recycled.to_string();
    let is_aside = !args.scheme.is_empty() && !args.scheme.contains(&recycled);
    let aside = (is_aside && advice::has_exits(&trace)).then_some(recycled);
    let schemes = args.scheme.iter().chain(&aside).cloned().collect_vec();
    let mut groups = advice::replays(&args.trace, &trace, &schemes, &subjects, &listings)?;

    let mut required =
        Options::new(DEFAULT_SEED, &[], &args.needs.require).map_err(Exit::bad_input)?;
    required.hazards.clear();

    draft.begin()?;
    draft.results.notes = advice::describe(&trace);
    let (first, rest) = groups.split_at_mut(1);
    super::run::measure(&workers, first, draft)?;
    // A slow table may be the only one that meets a need.
    let has_needs = args.needs.max_bytes.is_some() || !args.needs.require.is_empty();
    let outpaced = if has_needs { Vec::new() } else { advice::outpaced(&draft.results.cells) };
    rest.iter_mut().for_each(|group| group.subjects.retain(|(name, _)| !outpaced.contains(name)));
    super::run::measure(&workers, rest, draft)?;
    let mut candidates = super::check::candidates(registry, &args.plugins)?;
    candidates.retain(|candidate| tables.contains(&candidate.name()));
    draft.results.cells.extend(super::check::check(&candidates, required)?);
    if tidbench_child::interrupted() {
        return Ok(());
    }

    let results = &mut draft.results;
    let mut cells = results.cells.clone();
    cells.retain(|cell| aside.is_none() || cell.key.scheme != aside);
    cells.retain(|cell| !outpaced.contains(&cell.key.strategy));
    let wishes = Wishes { max_bytes: args.needs.max_bytes, needs_access_by_id: true };
    let call = is_for_c.then(|| advice::charge_for_calls(&mut cells)).flatten();
    let choice = choose(&cells, wishes);
    let mut notes = choice.reasons;
    if !outpaced.is_empty() {
        notes.push(format!(
            "Too slow in the first lookups to measure further: {}.",
            outpaced.join(", ")
        ));
    }
    notes.extend(call);
    notes.extend(advice::cured_by_recycling(&results.cells));
    notes.extend(advice::next_step(choice.table.as_deref(), &cells, is_for_c));
    results.notes.splice(..0, notes);
    results.recommended = choice.table;
    Ok(())
}
