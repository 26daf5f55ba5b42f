//! The plots. A new one is a file here and a line in [`PLOTS`].

mod batches;
mod changes;
mod draw;
mod hazards;
mod history;
mod latency;
mod memory;
mod overview;
mod palette;
mod rings;
mod scaling;
mod slice;
mod throughput;

pub use draw::{Figure, Panel, signature};
pub use hazards::parts as matrix_parts;
pub use overview::STEPS as OVERVIEW_STEPS;
pub use palette::Palette;

use crate::Report;
use crate::run::Run;
use std::collections::HashMap;

type Plot = fn(&Run, &Palette) -> Vec<Figure>;

const PLOTS: [Plot; 9] = [
    changes::figures,
    overview::figures,
    scaling::figures,
    throughput::figures,
    latency::figures,
    memory::figures,
    hazards::figures,
    rings::figures,
    batches::figures,
];

/// Every figure of a report.
pub struct Gallery {
    pub palette: Palette,
    /// The figures of each current run.
    pub runs: Vec<Vec<Figure>>,
    pub history: Vec<Figure>,
}

impl Gallery {
    pub fn new(report: &Report) -> Self {
        let palette = Palette::new(report.runs.iter().flat_map(Run::cells));
        let runs = report.current().map(|run| {
            let source = format!("{}; commit {}", run.title(), run.commit());
            let figures = PLOTS.iter().flat_map(|plot| plot(run, &palette));
            figures.map(|figure| Figure { source: source.clone(), ..figure }).collect()
        });
        Self { runs: runs.collect(), history: history::figures(&report.runs, &palette), palette }
    }

    /// Each figure as a file's name and contents. A name that is taken gets a number.
    pub fn files(&self) -> Vec<(String, String)> {
        let mut uses = HashMap::<String, usize>::new();
        let files = self.runs.iter().flatten().chain(&self.history).map(|figure| {
            let stem = file_stem(&figure.name);
            let name = match *uses.entry(stem.clone()).and_modify(|n| *n += 1).or_insert(1) {
                1 => format!("{stem}.svg"),
                nth => format!("{stem}.{nth}.svg"),
            };
            let contents = figure.file(&name);
            (name, contents)
        });
        files.collect()
    }
}

/// Workloads' and metrics' names come from files, so only their letters and digits reach a path.
pub fn file_stem(name: &str) -> String {
    const MOST_CHARS: usize = 64;
    let name: String = name.to_ascii_lowercase().chars().take(MOST_CHARS).collect();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-")
}
