use crate::exit::{Exit, Outcome};
use crate::options::{DEFAULT_SEED, Out, Plugins, Select};
use crate::output::{self, Draft};
use crate::progress::Bar;
use crate::worker::{self, Role};
use elf::{ElfStream, abi::PT_INTERP, endian::AnyEndian};
use std::collections::HashSet;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use tidbench_gate::{CannotGate, Comparison, Rules, Side, Source};
use tidbench_measure::{Plan, Selection, Stop, Workers};
use tidbench_results::{Key, Origin, Results, Shard, Verdict};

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
    fn open(side: &str, path: &Path) -> Outcome<Self> {
        let missing = |e| {
            Exit::cannot_measure(format_args!(
                "there is no {side} to compare: cannot open {}: {e}",
                path.display()
            ))
        };
        let Ok(elf) = ElfStream::<AnyEndian, _>::open_stream(File::open(path).map_err(missing)?)
        else {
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

    /// `plugin` is the name under which a plug-in on either side is compared.
    fn side(
        &self,
        selection: &Selection,
        select: &Select,
        plugin: Option<&str>,
        instructions: Option<&Path>,
    ) -> Outcome<Side> {
        let instructions = output::instructions(instructions)?;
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
        Ok(Side { source: Source::Live(workers, plan), build, instructions })
    }
}

impl Args {
    fn comparison(&self) -> Outcome<Comparison> {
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
            return Err(Exit::cannot_measure(
                "the two sides have different seeds, and so different ids; measure both with one --seed",
            ));
        }
        let mut sides = [
            base.side(&selection, &self.select, plugin, self.base_instructions.as_deref())?,
            head.side(&selection, &self.select, plugin, self.head_instructions.as_deref())?,
        ];
        if let Some(shard) = self.select.shard {
            keep_shard(&mut sides, shard)?;
        }
        let [base, head] = sides;
        Ok(Comparison { base, head, rules, seed: seeds.into_iter().next().unwrap_or(DEFAULT_SEED) })
    }
}

/// The sides' plans may differ, so the head's is split and the base follows. The first shard also
/// gets the cells that only the base has.
fn keep_shard([base, head]: &mut [Side; 2], shard: Shard) -> Outcome {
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
    if why == CannotGate::Interrupted { Exit::Interrupted } else { Exit::cannot_measure(why) }
}

pub(super) fn run(args: Args) -> Outcome {
    let comparison = args.comparison()?;
    if let Some(trials) = args.calibrate {
        let found = comparison.calibrate(trials.get(), &Bar::new(0)).map_err(explain)?;
        output::show(found);
        return Ok(());
    }
    let gpu = match &comparison.head.source {
        Source::Live(workers, plan) => super::run::gpu_name(workers, plan)?,
        Source::Stored(_) => None,
    };
    let mut draft = Draft::begin(&args.out, comparison.seed)?;
    let outcome = comparison.run(&Bar::new(0)).map_err(explain)?;
    draft.is_incomplete = outcome.incomplete.is_some();
    let results = &mut draft.results;
    (results.cells, results.notes, results.build, results.machine.gpu) =
        (outcome.cells, outcome.notes, comparison.head.build, gpu);
    draft.finish(|cell| cell.verdict == Some(Verdict::Regressed))?;
    outcome.incomplete.map(explain).map_or(Ok(()), Err)
}
