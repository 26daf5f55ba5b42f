//! Turns tidbench's results files into a terminal summary, plots, a page and exports.
//!
//! ```no_run
//! use std::path::Path;
//! use tidbench_report::{Folder, Report};
//! use tidbench_results::Results;
//!
//! let report = Report::new(vec![Results::load(Path::new("tidbench-out/results.json"))?])?;
//! print!("{}", report.summary());
//! Folder::claim(Path::new("tidbench-out"))?.publish(report.files())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod choice;
mod compare;
mod document;
mod export;
mod folder;
mod history;
mod page;
mod plot;
mod ranking;
mod render;
mod run;
mod scaling;
mod section;
mod shards;
mod targets;
mod terms;
mod units;
mod words;

pub use choice::{Choice, Wishes, choose};
pub use folder::{BadFolder, Folder};
pub use targets::Targets;

use document::{Block, list};
use run::Run;
use tidbench_results::RunKind;
use tidbench_results::{Conclusion, Results};

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("there is nothing to report; name at least one results.json")]
    NoResults,
    #[error(
        "a results file claims to be shard {index}/{count}, which cannot exist; repeat its run"
    )]
    NoSuchShard { index: u32, count: u32 },
}

/// Any number of results files, sorted into runs.
#[derive(Debug)]
pub struct Report {
    /// Oldest first.
    runs: Vec<Run>,
    current: Vec<usize>,
    warnings: Vec<String>,
}

impl Report {
    /// Joins shards that ran on the same hardware, and keeps every other run apart.
    pub fn new(files: Vec<Results>) -> Result<Self, Error> {
        if files.is_empty() {
            return Err(Error::NoResults);
        }
        let (mut runs, warnings) = shards::join(files)?;
        runs.sort_by(|a, b| a.results.run.started.cmp(&b.results.run.started));
        Ok(Self { current: history::current(&runs), runs, warnings })
    }

    /// The report of what one command measured. If that is a shard, the others are not missed.
    pub fn of_run(results: Results) -> Self {
        Self { runs: vec![Run::new(results, 1)], current: vec![0], warnings: Vec::new() }
    }

    /// The worst conclusion among the runs that are shown.
    pub fn conclusion(&self) -> Conclusion {
        let conclusions = self.current().map(|run| run.results.conclusion());
        conclusions.max().expect("a report has a run")
    }

    /// What those runs did not judge.
    pub fn gaps(&self) -> Vec<String> {
        self.current().flat_map(|run| run.results.gaps()).collect()
    }

    /// The whole run, if all the files were shards of one.
    pub fn joined(&self) -> Option<&Results> {
        match self.runs.as_slice() {
            [run @ Run { parts: 2.., .. }] => Some(&run.results),
            _ => None,
        }
    }

    /// What is repeated or kept apart among the files. The summary and the page say it too.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A screen or two of plain text, ending in a newline.
    pub fn summary(&self) -> String {
        render::terminal::render(&self.blocks())
    }

    /// `targets` as a Markdown table, judged from the largest measuring run.
    pub fn targets(&self, targets: &Targets) -> String {
        let run = self.current().find(|run| run.kind == RunKind::Measurement);
        render::markdown::render(&targets::table(targets, run))
    }

    /// The name and contents of each plot, the page and each export.
    pub fn files(&self) -> Vec<(String, String)> {
        let gallery = plot::Gallery::new(self);
        let mut files = gallery.files();
        files.push((page::NAME.into(), page::page(self, &gallery)));
        files.extend(export::ALL.map(|(name, export)| (name.into(), export(self))));
        files
    }

    fn current(&self) -> impl ExactSizeIterator<Item = &Run> + Clone {
        self.current.iter().map(|&index| &self.runs[index])
    }

    /// What the reader should know about the files as a whole.
    fn caveats(&self) -> Option<Block> {
        let older = self.runs.len() - self.current.len();
        let older = (older > 0).then(|| {
            format!("Shown only as history, in the plots: {}.", words::count(older, "older run"))
        });
        let trends = history::timelines(&self.runs).into_iter().flat_map(|it| it.findings());
        list(self.warnings.iter().cloned().chain(older).chain(trends))
    }

    fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for run in self.current() {
            let title = format!("{}, commit {}", run.title(), run.commit());
            let mut lead = section::lead(run);
            let has_verdict = matches!(lead.first(), Some(Block::Verdict(_)));
            lead.insert(usize::from(has_verdict), Block::Text(title));
            blocks.extend(lead);
            blocks.extend(section::answer(run));
            blocks.extend(section::evidence(run));
        }
        blocks.extend(document::headed("About these files", self.caveats()));
        blocks
    }
}
