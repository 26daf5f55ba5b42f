use crate::exit::{Exit, Outcome};
use crate::options::{DEFAULT_SEED, Out, Plugins, Select};
use crate::output::{self, Draft};
use crate::progress::Bar;
use crate::worker;
use itertools::Itertools;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;
use tidbench_measure::{Group, Jobs, Plan, Workers};
use tidbench_results::{Cell, Results, Status, file, metric};

/// The most work that a kill without warning, such as a batch system's, can lose.
const CHECKPOINT: Duration = Duration::from_secs(10);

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

pub(super) fn run(Args { out, instructions, select }: Args) -> Outcome {
    let (workers, listings) = worker::ours(&select.plugins)?;
    let mut selection = select.selection("quick");
    if !selection.axes.strategy.is_empty() && !select.plugins.paths.is_empty() {
        // The registry ends with the plug-ins and their floor.
        let loaded = listings.iter().rev().take(select.plugins.paths.len() + 1);
        selection.axes.strategy.extend(loaded.map(|listing| listing.name.clone()));
    }
    let mut plan = selection.plan(&listings).map_err(Exit::bad_input)?;
    let mut instructions = output::instructions(instructions.as_deref())?;
    let gpu = gpu_name(&workers, &plan)?;

    let seed = select.seed.unwrap_or(DEFAULT_SEED);
    let mut draft = Draft::begin(&out, seed)?;
    draft.results.machine.gpu = gpu;
    draft.results.run.selection = Some(plan.digest(seed));
    draft.results.run.program = Some(program_digest(&select.plugins));
    draft.results.run.shard = select.shard;
    select.shard.inspect(|&shard| plan.keep(shard));
    resume(&mut draft.results, &mut plan, &out);

    measure(&workers, &plan.groups, &mut draft)?;
    for cell in draft.results.cells.iter_mut().filter(|cell| cell.status == Status::Ok) {
        cell.metrics.extend(
            instructions.remove(&cell.key).map(|count| (metric::INSTRUCTIONS.into(), count)),
        );
    }
    draft.finish(Cell::is_fault)
}

/// Adds the groups' cells to the draft, until done or interrupted.
pub(super) fn measure(workers: &Workers, groups: &[Group], draft: &mut Draft) -> Outcome {
    let (bar, mut jobs, mut rng) =
        (Bar::new(groups.len()), Jobs::new(draft.results.run.seed), fastrand::Rng::new());
    for group in groups {
        bar.working_on(&group.key);
        let Some(cells) = tidbench_measure::measure(workers, &mut jobs, group, &mut rng) else {
            break;
        };
        draft.results.cells.extend(cells);
        bar.step();
        if draft.unsaved_for() > CHECKPOINT {
            draft.save(true)?;
        }
    }
    Ok(())
}

/// The real devices that the plan uses. One that is missing stops the run before it starts.
pub(super) fn gpu_name(workers: &Workers, plan: &Plan) -> Outcome<Option<String>> {
    let devices = plan
        .groups
        .iter()
        .filter(|group| !group.key.is_modelled())
        .filter_map(|group| group.key.device.as_deref());
    let name = |device: &str| {
        workers
            .gpu_name(device.parse().map_err(Exit::bad_input)?)
            .map_err(|stop| Exit::of_worker(stop, Exit::CannotMeasure))
    };
    let names: Vec<_> = devices.unique().map(name).try_collect()?;
    Ok((!names.is_empty()).then(|| names.join(", ")))
}

fn program_digest(plugins: &Plugins) -> String {
    let mut hasher = DefaultHasher::new();
    for path in plugins.paths.iter().chain([&worker::this_program()]) {
        path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok().hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

/// Carries on from an unfinished run in the same folder, if it is the same run in every way.
fn resume(results: &mut Results, plan: &mut Plan, out: &Out) {
    let identity = |results: &Results| {
        (
            results.machine.clone(),
            results.run.selection.clone(),
            results.run.program.clone(),
            results.run.shard,
        )
    };
    let earlier = Results::load(&out.folder.join(file::RESULTS)).ok();
    if let Some(earlier) =
        earlier.filter(|earlier| earlier.run.partial && identity(earlier) == identity(results))
    {
        eprintln!("Resuming: {} cells are done.", earlier.cells.len());
        let done = HashSet::<_>::from_iter(earlier.cells.iter().map(|cell| cell.key.group()));
        plan.groups.retain(|group| !done.contains(&group.key));
        *results = earlier;
    }
}
