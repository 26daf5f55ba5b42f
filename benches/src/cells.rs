//! Selecting cells, and finding out which of them can be measured.

use anyhow::{Context, Result, ensure};
use tidbench::Registry;
use tidbench_child::Launcher;
use tidbench_measure::{Contender, Grid, Job, Jobs, Selection, Workers};
use tidbench_results::{Cell, Key, Origin, Status, names};

/// The seed that the `tidbench` program has by default, so that cells of one name have the same ids.
pub(crate) const SEED: u64 = 1;
pub(crate) const WORKER: &str = "--tidbench-worker";

pub(crate) fn serve() -> Result<()> {
    Ok(tidbench_measure::serve(&tidbench::build(), || Ok(Registry::standard().contenders()))?)
}

/// The table that `job` names.
pub fn contender(job: &Job) -> Result<Contender> {
    let all = Registry::standard().contenders();
    Ok(names::find("strategy", &job.key.strategy, all, |known| known.listing().name)?)
}

/// Makes cells ready, and remembers those that fail. Its jobs can be run for as long as it lives.
pub struct Cells {
    workers: Workers,
    jobs: Jobs,
    failed: usize,
}

impl Cells {
    /// The cells of `suite` with `axes` put in, but for the specimens.
    pub fn select(suite: &str, axes: Grid) -> Result<Vec<(Key, Origin)>> {
        let listings =
            Vec::from_iter(Registry::standard().contenders().iter().map(Contender::listing));
        let plan = Selection { suite: suite.into(), axes }.plan(&listings)?;
        let cells = plan.groups.iter().flat_map(|group| group.cells());
        Ok(cells.filter(|(_, origin)| *origin != Origin::Specimen).collect())
    }

    /// None has been tried yet.
    pub fn new() -> Result<Self> {
        let workers = Workers(Launcher::new(
            &std::env::current_exe()?,
            vec![std::ffi::OsString::from(WORKER)],
        ));
        Ok(Self { workers, jobs: Jobs::new(SEED), failed: 0 })
    }

    /// Tries the cell in a child process, as neither framework survives a crash or a hang. There is
    /// a job if it was `ok`; if not, a line has said why.
    pub fn attempt(&mut self, key: &Key, origin: Origin) -> Result<(Cell, Option<Job>)> {
        let cell = self.workers.exact(&mut self.jobs, key, origin).context("interrupted")?;
        if cell.status == Status::Ok {
            return Ok((cell, Some(self.jobs.job(key)?)));
        }
        self.failed += usize::from(cell.is_fault());
        let word = if cell.is_fault() { "FAILED" } else { "skipped" };
        println!("{key}: {word}, {}: {}", cell.status, cell.detail.as_deref().unwrap_or_default());
        Ok((cell, None))
    }

    /// An error if any cell was wrong, crashed or hung.
    pub fn finish(self) -> Result<()> {
        ensure!(self.failed == 0, "cells that are marked FAILED above: {}", self.failed);
        Ok(())
    }
}
