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
use tidbench_registry::PEER_VERSIONS;
use tidbench_results::{Cell, Key, Metric, Origin, Results, RunKind, Status, file, metric, names};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    out: Out,
    /// Add the counts that `cargo bench --bench instructions` wrote to this file
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    /// Record the version of a table's library, as in tbb-ets="oneTBB 2021.8"; may be repeated
    #[arg(long, value_name = "TABLE=VERSION", value_parser = table_version)]
    table_version: Vec<(String, String)>,
    #[command(flatten)]
    select: Select,
}

fn table_version(text: &str) -> Result<(String, String), &'static str> {
    let (table, version) = text.split_once('=').ok_or("give TABLE=VERSION")?;
    Ok((table.into(), version.into()))
}

pub(super) fn run(args: Args) -> CommandResult {
    let inputs = args.instructions.as_slice();
    draft::produce(RunKind::Measurement, &args.out, inputs, |draft| run_selection(&args, draft))
}

fn run_selection(args: &Args, draft: &mut Draft) -> CommandResult {
    let Args { instructions, table_version, select, .. } = args;
    let (workers, listings) = worker::ours(&select.plugins)?;
    for (table, version) in table_version {
        names::find("table", table, &listings, |known| &known.name).map_err(Exit::bad_input)?;
        draft.results.versions.insert(table.clone(), version.clone());
    }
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
        let Some(mut cells) = tidbench_measure::measure(workers, &mut jobs, group, &mut rng) else {
            break;
        };
        excuse_hangs_shared_with_a_floor(&mut cells);
        let is_measured = |peer: &str| cells.iter().any(|cell| cell.key.strategy == peer);
        let versions = PEER_VERSIONS.into_iter().filter(|(peer, _)| is_measured(peer));
        draft
            .results
            .versions
            .extend(versions.map(|(peer, version)| (peer.into(), version.into())));
        draft.results.cells.extend(cells);
        bar.step();
        draft.checkpoint()?;
    }
    Ok(())
}

/// A floor has no table, so if it made no progress, the machine was too busy to judge the group.
fn excuse_hangs_shared_with_a_floor(group: &mut [Cell]) {
    let is_hung = |cell: &Cell| cell.status == Status::Hung && !cell.expected;
    if group.iter().any(|cell| cell.origin == Origin::Floor && is_hung(cell)) {
        for cell in group.iter_mut().filter(|cell| is_hung(cell)) {
            cell.status = Status::Unjudged;
            cell.detail =
                Some("even the loop with no table made no progress; is the machine busy?".into());
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hang_is_the_tables_only_if_the_floor_ran() {
        for (floor, table) in [(Status::Ok, Status::Hung), (Status::Hung, Status::Unjudged)] {
            let mut group = [(Origin::Floor, floor), (Origin::Plugin, Status::Hung)]
                .map(|(origin, status)| Cell::new(Key::default(), origin, status));
            excuse_hangs_shared_with_a_floor(&mut group);
            assert_eq!(group[1].status, table);
        }
    }
}
