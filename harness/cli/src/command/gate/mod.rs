mod check;
mod checkout;
mod input;
mod instructions;
mod since;

use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out, Plugins, Select};
use crate::progress::Bar;
use crate::{program, terminal, worker};
use input::{Input, Request};
use itertools::Itertools;
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use tidbench_gate::{CannotGate, Comparison, Rules, Side, Source};
use tidbench_measure::Plan;
use tidbench_results::{Key, RunKind, Shard};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Before: a tidbench executable, a plug-in or a results file
    #[arg(long, required_unless_present_any = ["calibrate", "since"])]
    base: Option<PathBuf>,
    /// After: the same
    #[arg(long, required_unless_present_any = ["calibrate", "since"])]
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
    repository: since::Args,
    #[command(flatten)]
    select: Select,
}

impl Args {
    /// Builds the sides if they come from a repository, and gives `judge` their comparison.
    fn compare(&self, judge: impl FnOnce(Comparison) -> CommandResult) -> CommandResult {
        let rules = self
            .rules
            .as_deref()
            .map(Rules::load)
            .transpose()
            .map_err(Exit::bad_input)?
            .unwrap_or_default();
        let Some(revision) = &self.repository.since else {
            let head = self.head.clone().or(self.base.clone()).unwrap_or_else(worker::this_program);
            return judge(self.comparison([self.base.as_ref().unwrap_or(&head), &head], rules)?);
        };
        let built = since::build(&self.repository, revision, &self.select.plugins.paths)?;
        let mut comparison =
            self.comparison(built.files.each_ref().map(PathBuf::as_path), rules)?;
        for side in [&mut comparison.base, &mut comparison.head] {
            if side.instructions.is_empty() && self.calibrate.is_none() {
                side.instructions = instructions::count(side, comparison.seed);
            }
        }
        judge(comparison)
    }

    fn comparison(&self, [base, head]: [&Path; 2], rules: Rules) -> CommandResult<Comparison> {
        let (base, head) = (Input::open("baseline", base)?, Input::open("head", head)?);
        let stored =
            || [&base, &head].into_iter().filter_map(Input::stored).map(|results| &results.run);
        let seed = stored().map(|run| run.seed).chain(self.select.seed).dedup().at_most_one().map_err(|_| {
            Exit::unjudged("the two sides have different seeds, and so different ids; measure both with one --seed")
        })?;
        let is_built = self.repository.since.is_some();
        let request = Request {
            selection: self.select.selection("gate"),
            plugins: if is_built { &Plugins::default() } else { &self.select.plugins },
            plugin_name: head.plugin_name().or(base.plugin_name()),
            seed: seed.unwrap_or(DEFAULT_SEED),
            files_last: !is_built,
        };
        // A user's crate is gated on its own tables, and not on those that came with the harness.
        let own_tables = |input: &Input| {
            if request.plugins.paths.is_empty() { input.own_tables() } else { Ok(Vec::new()) }
        };
        let tables =
            |input: &Input, other| own_tables(if input.stored().is_some() { other } else { input });
        let (base_side, _) = base.side(&request, tables(&base, &head)?)?;
        let (head_side, keys) = head.side(&request, tables(&head, &base)?)?;
        rules.check_budgets(&keys).map_err(Exit::bad_input)?;

        let mut sides = [base_side, head_side];
        let shared_shard =
            stored().map(|run| run.shard).collect_tuple().and_then(|(a, b)| a.filter(|_| a == b));
        let given =
            [("base", &base, &self.base_instructions), ("head", &head, &self.head_instructions)];
        for (side, (name, input, counts)) in sides.iter_mut().zip(given) {
            side.gap = input.gap(name, self.select.shard.or(shared_shard));
            side.instructions = super::run::instructions(counts.as_deref())?;
        }
        let axes = &self.select.axes;
        let mut named = axes.workload.clone();
        named.extend(axes.strategy.iter().filter(|_| request.plugin_name.is_none()).cloned());
        if let Some(shard) = self.select.shard {
            // What this shard lacks, another has.
            named.clear();
            keep_shard(&mut sides, shard)?;
        }
        let ([base, head], seed, command) = (sides, request.seed, self.command());
        Ok(Comparison {
            base,
            head,
            rules,
            seed,
            named,
            times_every_cell: !axes.workload.is_empty(),
            command,
        })
    }

    /// The words of a command that compares the same sides.
    fn command(&self) -> Vec<String> {
        let text = |path: &PathBuf| path.display().to_string();
        let options = [
            ("--base", self.base.as_ref().map(text)),
            ("--head", self.head.as_ref().map(text)),
            ("--since", self.repository.since.clone()),
            ("--package", self.repository.package.clone()),
            ("--build", self.repository.build.clone()),
            ("--rules", self.rules.as_ref().map(text)),
            ("--base-instructions", self.base_instructions.as_ref().map(text)),
            ("--head-instructions", self.head_instructions.as_ref().map(text)),
            ("--seed", self.select.seed.map(|seed| seed.to_string())),
        ];
        let plugins = self.select.plugins.paths.iter().map(|path| ("--plugin", Some(text(path))));
        let options = options
            .into_iter()
            .chain(plugins)
            .filter_map(|(flag, value)| Some([flag.into(), value?]));
        [program::name(), "gate".into()].into_iter().chain(options.flatten()).collect()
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
        return args.compare(|it| {
            it.calibrate(trials.get(), &Bar::new(0)).map(terminal::show).map_err(explain)
        });
    }
    let inputs = [&args.base, &args.head, &args.base_instructions, &args.head_instructions];
    let inputs = Vec::from_iter(inputs.into_iter().flatten().cloned());
    draft::produce(RunKind::Gate, &args.out, &inputs, |draft| args.compare(|it| gate(it, draft)))
}

fn gate(comparison: Comparison, draft: &mut Draft) -> CommandResult {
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
