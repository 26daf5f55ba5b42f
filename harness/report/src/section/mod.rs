//! What is said about a run, a topic to a file.

pub mod cells;
pub mod findings;
pub mod gate;
pub mod hazards;
pub mod provenance;
pub mod rings;
mod setbacks;
mod winners;

use crate::document::{Block, list};
use crate::run::{Kind, Run, is_probe};

/// Up to this many cells are few enough to show one by one.
const FEW_CELLS: usize = 80;

/// The run's answer: its verdict, where it has one, and the conclusions of its command.
pub fn lead(run: &Run) -> Vec<Block> {
    let verdict = match run.kind {
        Kind::Gate => Some(gate::verdict(run)),
        Kind::Check => Some(hazards::verdict(run)),
        Kind::Advice => Some(match &run.results.recommended {
            Some(strategy) => format!("Recommended: {strategy}."),
            None => "No strategy can be recommended.".into(),
        }),
        Kind::Measurement | Kind::Probe => setbacks::verdict(run),
    };
    let partial = "This run is partial: it holds only the cells that had finished.";
    let partial = run.results.run.partial.then(|| Block::Text(partial.into()));
    let notes = list(run.results.notes.iter().cloned());
    verdict.map(Block::Verdict).into_iter().chain(partial).chain(notes).collect()
}

/// The tables behind the run's answer.
pub fn evidence(run: &Run) -> Vec<Block> {
    match run.kind {
        Kind::Gate => gate::changes(run),
        Kind::Check => hazards::blocks(run),
        Kind::Advice | Kind::Measurement | Kind::Probe => {
            let is_narrow = run.results.cells.len() <= FEW_CELLS;
            let probes = cells::probes(run.cells().filter(|cell| is_probe(cell)));
            let mut blocks = if is_narrow { cells::brief(run) } else { rings::blocks(run) };
            blocks.extend(winners::blocks(run));
            match blocks.is_empty() || probes.is_empty() {
                true => blocks.extend(probes),
                false => blocks.push(Block::Folded("Every case of the probe".into(), probes)),
            }
            blocks.extend(setbacks::blocks(run, is_narrow));
            blocks
        }
    }
}
