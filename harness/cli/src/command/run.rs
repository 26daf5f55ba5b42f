use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins, Select};
use crate::progress::Bar;
use crate::worker;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tidbench_measure::{Group, Jobs, Plan, Workers};
use tidbench_results::{Key, Metric, Results, RunKind, Status, file, metric};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    out: Out,
    /// Add the counts that `cargo bench --bench instructions` wrote to this file
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    #[command(flatten)]
    select: Select,
}

pub(super) fn run(args: Args) -> CommandResult {
    let inputs = args.instructions.as_slice();
    draft::produce(RunKind::Measurement, &args.out, inputs, |draft| run_selection(&args, draft))
}

fn run_selection(Args { instructions, select, .. }: &Args, draft: &mut Draft) -> CommandResult {
    let (workers, listings) = worker::ours(&select.plugins)?;
    let mut selection = select.selection("quick");
    if !selection.axes.strategy.is_empty() && !select.plugins.paths.is_empty() {
        // The registry ends with the plug-ins and their floor.
        let loaded = listings.iter().rev().take(select.plugins.paths.len() + 1);
        selection.axes.strategy.extend(loaded.map(|listing| listing.name.clone()));
    }
    let mut plan = selection.plan(&listings).map_err(Exit::bad_input)?;
    let mut instructions = self::instructions(instructions.as_deref())?;
    let gpu = gpu_name(&workers, &plan)?;

    let seed = select.seed.unwrap_or(DEFAULT_SEED);
    draft.results.run.seed = seed;
    draft.results.machine.gpu = gpu;
    draft.results.run.selection = Some(plan.digest(seed));
    draft.results.run.program = Some(program_digest(&select.plugins));
    draft.results.run.shard = select.shard;
    select.shard.inspect(|&shard| plan.keep(shard));
    draft.begin()?;
    let done = HashSet::<_>::from_iter(draft.results.cells.iter().map(|cell| cell.key.group()));
    plan.groups.retain(|group| !done.contains(&group.key));

    measure(&workers, &plan.groups, draft)?;
    for cell in draft.results.cells.iter_mut().filter(|cell| cell.status == Status::Ok) {
        cell.metrics.extend(
            instructions.remove(&cell.key).map(|count| (metric::INSTRUCTIONS.into(), count)),
        );
    }
    // Our own tables' figures must not make it look as if the user's had been measured.
    for name in worker::loaded(&listings, &select.plugins) {
        let mut cells = draft.results.cells.iter().filter(|cell| cell.key.strategy == name);
        if select.shard.is_none() && cells.all(|cell| cell.status == Status::Unsupported) {
            draft.results.unjudged.push(format!("{name} was not measured in any selected cell"));
        }
    }
    Ok(())
}

/// The instruction counts in a results file that the `instructions` benchmark wrote.
pub(super) fn instructions(path: Option<&Path>) -> CommandResult<HashMap<Key, Metric>> {
    let Some(path) = path else { return Ok(HashMap::new()) };
    let cells = Results::load(path).map_err(Exit::bad_input)?.cells.into_iter();
    let counts = HashMap::from_iter(
        cells.filter_map(|mut cell| Some((cell.key, cell.metrics.remove(metric::INSTRUCTIONS)?))),
    );
    if counts.is_empty() {
        return Err(Exit::unjudged(format_args!(
            "{} has no instruction counts; is valgrind installed?",
            path.display()
        )));
    }
    Ok(counts)
}

/// Adds the groups' cells to the draft, until done or interrupted.
pub(super) fn measure(workers: &Workers, groups: &[Group], draft: &mut Draft) -> CommandResult {
    let (bar, mut jobs, mut rng) =
        (Bar::new(groups.len()), Jobs::new(draft.results.run.seed), fastrand::Rng::new());
    for group in groups {
        bar.working_on(&group.key);
        let Some(cells) = tidbench_measure::measure(workers, &mut jobs, group, &mut rng) else {
            break;
        };
        draft.results.cells.extend(cells);
        bar.step();
        draft.checkpoint()?;
    }
    Ok(())
}

/// The real devices that the plan uses. One that is missing stops the run before it starts.
pub(super) fn gpu_name(workers: &Workers, plan: &Plan) -> CommandResult<Option<String>> {
    let devices = plan
        .groups
        .iter()
        .filter(|group| !group.key.is_modelled())
        .filter_map(|group| group.key.device.as_deref());
    let name = |device: &str| {
        workers
            .gpu_name(device.parse().map_err(Exit::bad_input)?)
            .map_err(|stop| Exit::of_worker(stop, Exit::Unjudged))
    };
    let names: Vec<_> = devices.unique().map(name).try_collect()?;
    Ok((!names.is_empty()).then(|| names.join(", ")))
}

fn program_digest(plugins: &Plugins) -> String {
    let stamp = |path: &PathBuf| path.metadata().map(|f| (f.len(), f.mtime(), f.mtime_nsec())).ok();
    let stamps = plugins.paths.iter().chain([&worker::this_program()]).map(stamp).collect_vec();
    file::digest(format!("{stamps:?}"))
}
