//! Turns tidbench's results files into a terminal summary, plots, a page and exports.
//!
//! ```no_run
//! use std::path::Path;
//! use tidbench_report::Report;
//! use tidbench_results::Results;
//!
//! let report = Report::new(vec![Results::load(Path::new("tidbench-out/results.json"))?])?;
//! print!("{}", report.summary());
//! report.write(Path::new("tidbench-out"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
mod section;
mod shards;
mod targets;
mod units;
mod words;

use document::{Block, list};
use run::{Kind, Run};
use std::path::{Path, PathBuf};
use tidbench_results::{Results, file};

/// Why a report could not be made or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("there is nothing to report; name at least one results.json")]
    NoResults,
    #[error(
        "a results file claims to be shard {index}/{count}, which cannot exist; repeat its run"
    )]
    NoSuchShard { index: u32, count: u32 },
    #[error("cannot remove the outdated plot {0}: {1}")]
    Stale(PathBuf, std::io::Error),
    #[error(transparent)]
    File(#[from] file::Error),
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

    /// What is missing or repeated among the files. The summary and the page say it too.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A screen or two of plain text, ending in a newline.
    pub fn summary(&self) -> String {
        render::terminal::render(&self.blocks())
    }

    /// The speed and memory targets as a Markdown table, judged from the largest measuring run.
    pub fn targets(&self) -> String {
        let run = self.current().find(|run| run.kind == Kind::Measurement);
        render::markdown::render(&targets::table(run).0)
    }

    /// Writes the plots, `index.html` and the exports into `folder`, and removes the plots that an
    /// earlier report left there. If all the files were shards of one run, writes the joined
    /// `results.json` too.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let gallery = plot::Gallery::new(self);
        let mut files = gallery.files();
        files.push(("index.html".into(), page::page(self, &gallery)));
        files.extend(export::ALL.map(|(name, export)| (name.into(), export(self))));
        folder::replace(folder, &files)?;
        if let [run @ Run { parts: 2.., .. }] = self.runs.as_slice() {
            run.results.save(&folder.join(file::RESULTS))?;
        }
        Ok(())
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
        list(self.warnings.iter().cloned().chain(older))
    }

    fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for run in self.current() {
            let title = format!("{}, commit {}", run.title(), run.commit());
            let mut lead = section::lead(run);
            let has_verdict = matches!(lead.first(), Some(Block::Verdict(_)));
            lead.insert(usize::from(has_verdict), Block::Text(title));
            blocks.extend(lead);
            blocks.extend(section::evidence(run));
        }
        blocks.extend(document::headed("About these files", self.caveats()));
        blocks
    }
}
