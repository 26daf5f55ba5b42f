use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins, Select};
use crate::progress::Bar;
use crate::terminal;
use crate::worker::{self, Role};
use elf::{ElfStream, abi::PT_INTERP, endian::AnyEndian};
use std::collections::HashSet;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use tidbench_gate::{CannotGate, Comparison, Rules, Side, Source};
use tidbench_measure::{Grid, Plan, Selection, Stop, Workers};
use tidbench_results::{Key, Origin, Results, RunKind, Shard, file};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Before: a tidbench executable, a plug-in or a results file
    #[arg(long, required_unless_present = "calibrate")]
    base: Option<PathBuf>,
    /// After: the same
    #[arg(long, required_unless_present = "calibrate")]
    head: Option<PathBuf>,
    /// Thresholds, budgets and accepted changes
    #[arg(long, value_name = "FILE.toml")]
    rules: Option<PathBuf>,
    /// The base's counts, from `cargo bench --bench instructions`
    #[arg(long, value_name = "FILE")]
    base_instructions: Option<PathBuf>,
    /// The head's counts
    #[arg(long, value_name = "FILE")]
    head_instructions: Option<PathBuf>,
    /// Judge nothing; find this machine's false-alarm rate and smallest detectable change. Both
    /// sides default to this program
    #[arg(long, value_name = "TRIALS", num_args = 0..=1, default_missing_value = "20")]
    calibrate: Option<NonZeroUsize>,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    select: Select,
}

enum Input {
    Program(PathBuf),
    /// With the name that it gives itself.
    Plugin(PathBuf, String),
    Stored(Box<Results>),
}

impl Input {
    fn open(side: &str, path: &Path) -> CommandResult<Self> {
        let missing = |e| {
            Exit::unjudged(format_args!(
                "there is no {side} to compare: cannot open {}: {e}",
                path.display()
            ))
        };
        let Ok(elf) = ElfStream::<AnyEndian, _>::open_stream(
            File::open(file::results_at(path)).map_err(missing)?,
        ) else {
            return Ok(Self::Stored(Box::new(Results::load(path).map_err(Exit::bad_input)?)));
        };
        // A bare name would be looked up on the search path.
        let path = std::path::absolute(path).map_err(missing)?;
        if elf.segments().iter().any(|segment| segment.p_type == PT_INTERP) {
            return Ok(Self::Program(path));
        }
        let plugins = Plugins { paths: vec![path.clone()] };
        let (_, listings) = worker::ours(&plugins)?;
        Ok(Self::Plugin(path, worker::loaded(&listings, &plugins)[0].into()))
    }

    fn plugin_name(&self) -> Option<&str> {
        if let Self::Plugin(_, name) = self { Some(name) } else { None }
    }

    fn stored_seed(&self) -> Option<u64> {
        if let Self::Stored(results) = self { Some(results.run.seed) } else { None }
    }

    fn stored_shard(&self) -> Option<Shard> {
        if let Self::Stored(results) = self { results.run.shard } else { None }
    }

    /// Why stored results cannot stand for the `side`, when the gate judges `shard` or else everything.
    fn gap(&self, side: &str, shard: Option<Shard>) -> Option<String> {
        let Self::Stored(results) = self else { return None };
        match results.run.shard.filter(|&stored| Some(stored) != shard) {
            _ if results.run.partial => Some(format!("the {side} is a run that did not finish")),
            Some(Shard { index, count }) => Some(format!(
                "the {side} is only shard {index}/{count}; join the shards with `tidbench report`"
            )),
            None => None,
        }
    }

    /// `plugin` is the name under which a plug-in on either side is compared.
    fn side(
        &self,
        selection: &Selection,
        select: &Select,
        plugin: Option<&str>,
        instructions: Option<&Path>,
    ) -> CommandResult<Side> {
        let instructions = super::run::instructions(instructions)?;
        let (path, launcher) = match self {
            Self::Program(path) => {
                (path, worker::launcher(path, Role::Measure, &select.plugins, None))
            }
            Self::Plugin(path, _) => (
                path,
                worker::launcher(
                    &worker::this_program(),
                    Role::Measure,
                    &Plugins { paths: vec![path.clone()] },
                    plugin,
                ),
            ),
            Self::Stored(results) => {
                let mut cells = results.cells.clone();
                let theirs = HashSet::<_>::from_iter(
                    cells
                        .iter()
                        .filter(|cell| cell.origin == Origin::Plugin)
                        .map(|cell| cell.key.strategy.clone()),
                );
                if let Some(name) = plugin.filter(|_| theirs.len() == 1) {
                    cells
                        .iter_mut()
                        .filter(|cell| cell.origin == Origin::Plugin)
                        .for_each(|cell| cell.key.strategy = name.into());
                }
                cells.retain(|cell| selection.axes.admits(&cell.key));
                return Ok(Side {
                    source: Source::Stored(cells),
                    build: results.build.clone(),
                    instructions,
                    gap: None,
                });
            }
        };
        let workers = Workers(launcher);
        let explain = |stop| match stop {
            Stop::Fault(fault) if fault.status.is_failure() => Exit::bad_input(format_args!(
                "{} does not answer as tidbench: it {}",
                path.display(),
                fault.detail
            )),
            stop => Exit::of_worker(stop, Exit::BadInput),
        };
        let (build, plan) =
            (workers.build().map_err(explain)?, workers.plan(selection).map_err(explain)?);
        Ok(Side { source: Source::Live(workers, plan), build, instructions, gap: None })
    }
}

impl Args {
    fn comparison(&self) -> CommandResult<Comparison> {
        let rules = self
            .rules
            .as_deref()
            .map(Rules::load)
            .transpose()
            .map_err(Exit::bad_input)?
            .unwrap_or_default();
        let head = self.head.clone().or(self.base.clone()).unwrap_or_else(worker::this_program);
        let (base, head) = (
            Input::open("baseline", self.base.as_ref().unwrap_or(&head))?,
            Input::open("head", &head)?,
        );

        let plugin = head.plugin_name().or(base.plugin_name());
        let mut selection = self.select.selection("gate");
        selection.axes.strategy = plugin.map_or(selection.axes.strategy, |name| vec![name.into()]);

        let seeds = HashSet::<_>::from_iter(
            [self.select.seed, base.stored_seed(), head.stored_seed()].into_iter().flatten(),
        );
        if seeds.len() > 1 {
            return Err(Exit::unjudged(
                "the two sides have different seeds, and so different ids; measure both with one --seed",
            ));
        }
        let mut sides = [
            base.side(&selection, &self.select, plugin, self.base_instructions.as_deref())?,
            head.side(&selection, &self.select, plugin, self.head_instructions.as_deref())?,
        ];
        let same_shard = base.stored_shard().filter(|&shard| head.stored_shard() == Some(shard));
        sides[0].gap = base.gap("base", self.select.shard.or(same_shard));
        sides[1].gap = head.gap("head", self.select.shard.or(same_shard));
        let keys = every_key(&head, &sides[1], &selection, plugin)?;
        rules.check_budgets(&keys).map_err(Exit::bad_input)?;

        let axes = &self.select.axes;
        let mut named = [&axes.workload[..], &selection.axes.strategy].concat();
        if let Some(shard) = self.select.shard {
            // What this shard lacks, another has.
            named.clear();
            keep_shard(&mut sides, shard)?;
        }
        let [base, head] = sides;
        let seed = seeds.into_iter().next().unwrap_or(DEFAULT_SEED);
        Ok(Comparison {
            base,
            head,
            rules,
            seed,
            named,
            times_every_cell: !axes.workload.is_empty(),
        })
    }
}

/// The head's cells, with those of its suite that flags have left out: a rule for one of them is no slip.
fn every_key(
    head: &Input,
    side: &Side,
    selection: &Selection,
    plugin: Option<&str>,
) -> CommandResult<Vec<Key>> {
    match (head, &side.source) {
        (_, Source::Live(workers, plan)) => {
            let axes = Grid::of(plugin.map(|name| ("strategy", name))).map_err(Exit::bad_input)?;
            let whole = workers.plan(&Selection { suite: selection.suite.clone(), axes });
            let whole = whole.map_err(|stop| Exit::of_worker(stop, Exit::BadInput))?;
            let groups = plan.groups.iter().chain(&whole.groups);
            Ok(groups.flat_map(|group| group.cells()).map(|(key, _)| key).collect())
        }
        (Input::Stored(results), Source::Stored(selected)) => {
            Ok(selected.iter().chain(&results.cells).map(|cell| cell.key.clone()).collect())
        }
        _ => unreachable!("only stored results give a stored side"),
    }
}

/// The sides' plans may differ, so the head's is split and the base follows. The first shard also
/// gets the cells that only the base has.
fn keep_shard([base, head]: &mut [Side; 2], shard: Shard) -> CommandResult {
    let Source::Live(_, plan) = &mut head.source else {
        return Err(Exit::bad_input("--shard needs an executable or a plug-in as the head"));
    };
    let groups =
        |plan: &Plan| HashSet::<_>::from_iter(plan.groups.iter().map(|group| group.key.clone()));
    let all = groups(plan);
    plan.keep(shard);
    let ours = groups(plan);
    let is_kept = |group: &Key| ours.contains(group) || shard.index == 1 && !all.contains(group);
    match &mut base.source {
        Source::Live(_, plan) => plan.groups.retain(|group| is_kept(&group.key)),
        Source::Stored(cells) => cells.retain(|cell| is_kept(&cell.key.group())),
    }
    Ok(())
}

fn explain(why: CannotGate) -> Exit {
    if why == CannotGate::Interrupted { Exit::Interrupted } else { Exit::unjudged(why) }
}

pub(super) fn run(args: Args) -> CommandResult {
    if let Some(trials) = args.calibrate {
        terminal::show(args.comparison()?.calibrate(trials.get(), &Bar::new(0)).map_err(explain)?);
        return Ok(());
    }
    let inputs = [&args.base, &args.head, &args.base_instructions, &args.head_instructions];
    let inputs = Vec::from_iter(inputs.into_iter().flatten().cloned());
    draft::produce(RunKind::Gate, &args.out, &inputs, |draft| gate(&args, draft))
}

fn gate(args: &Args, draft: &mut Draft) -> CommandResult {
    let comparison = args.comparison()?;
    if let Source::Live(workers, plan) = &comparison.head.source {
        draft.results.machine.gpu = super::run::gpu_name(workers, plan)?;
    }
    (draft.results.run.seed, draft.results.build) =
        (comparison.seed, comparison.head.build.clone());
    draft.begin()?;
    let outcome = comparison.run(&Bar::new(0)).map_err(explain)?;
    let results = &mut draft.results;
    (results.cells, results.notes, results.unjudged) =
        (outcome.cells, outcome.notes, outcome.unjudged);
    Ok(())
}
