//! What is said about a run, a topic to a file.

pub mod cells;
mod comparison;
mod findings;
pub mod gate;
pub mod hazards;
mod plugins;
mod problems;
pub mod provenance;
pub mod rings;
mod winners;

use crate::document::{Block, list};
use crate::run::Run;
use crate::words::count;
use itertools::Itertools;
use tidbench_results::{CellKind, Conclusion, RunKind};

/// Up to this many cells are few enough to show one by one.
const FEW_CELLS: usize = 80;

/// The run's conclusion in a sentence. Measurements that all went well need none.
pub fn headline(run: &Run) -> Option<String> {
    let conclusion = run.results.conclusion();
    let outcome = match conclusion {
        Conclusion::Failed => "failed",
        Conclusion::Unjudged if run.results.run.partial => "did not finish",
        Conclusion::Unjudged => "not judged",
        Conclusion::Passed => "passed",
    };
    let failed = run.cells().filter(|cell| run.kind.is_failed_by(cell)).count();
    let problem = match conclusion {
        Conclusion::Failed => Some(format!("{} failed.", count(failed, "cell"))),
        Conclusion::Unjudged => Some(format!("Run {outcome}.")),
        Conclusion::Passed => None,
    };
    match (run.kind, &run.results.recommended) {
        (RunKind::Gate, _) => Some(format!("Gate {outcome}: {}.", gate::tally(run))),
        (RunKind::Check, _) => Some(format!("Check {outcome}: {}.", hazards::tally(run))),
        (RunKind::Comparison, Some(table)) if conclusion != Conclusion::Unjudged => {
            Some(format!("Take {table}."))
        }
        (RunKind::Comparison, Some(table)) => Some(format!("Take {table}, as far as was judged.")),
        (RunKind::Comparison, None) => Some("None of these tables can be recommended.".into()),
        (RunKind::Advice, Some(strategy)) => {
            Some(problem.into_iter().chain([format!("Recommended: {strategy}.")]).join(" "))
        }
        (RunKind::Advice, None) => Some("No strategy can be recommended.".into()),
        (RunKind::Measurement | RunKind::Probe, _) => problem,
    }
}

/// The run's answer: its headline, what it did not judge, and the notes of its command.
pub fn lead(run: &Run) -> Vec<Block> {
    let gaps = run.results.gaps().into_iter().map(|gap| format!("Not judged: {gap}."));
    let notes = list(gaps.chain(run.results.notes.iter().cloned()));
    headline(run).map(Block::Verdict).into_iter().chain(notes).collect()
}

/// What follows the lead on the first screen.
pub fn answer(run: &Run) -> Vec<Block> {
    match run.kind {
        RunKind::Comparison => Vec::from_iter(comparison::glance(run)),
        RunKind::Measurement => {
            let mut blocks = if run.is_of_plugins() { Vec::new() } else { plugins::blocks(run) };
            blocks.extend(findings::fastest(run));
            blocks.extend(findings::hangs(run));
            blocks
        }
        RunKind::Gate | RunKind::Advice | RunKind::Check | RunKind::Probe => Vec::new(),
    }
}

/// The tables behind the run's answer.
pub fn evidence(run: &Run) -> Vec<Block> {
    match run.kind {
        RunKind::Gate => gate::changes(run),
        RunKind::Check => hazards::blocks(run),
        RunKind::Comparison => comparison::blocks(run),
        RunKind::Advice | RunKind::Measurement | RunKind::Probe => {
            let is_narrow = run.results.cells.len() <= FEW_CELLS;
            let probes = cells::probes(run.cells().filter(|cell| cell.kind() == CellKind::Probe));
            let mut blocks = if is_narrow { cells::brief(run) } else { Vec::new() };
            if !is_narrow || rings::is_sweep(run) {
                blocks.extend(rings::blocks(run));
            }
            if run.kind != RunKind::Advice {
                blocks.extend(winners::blocks(run));
            }
            match blocks.is_empty() || probes.is_empty() {
                true => blocks.extend(probes),
                false => blocks.push(Block::Folded("Every case of the probe".into(), probes)),
            }
            blocks.extend(problems::blocks(run, is_narrow));
            blocks
        }
    }
}
