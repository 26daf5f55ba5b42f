//! Results in the making. Every command that measures goes through [`produce`], so that however it
//! ends, its folder and its exit status say the same.

use crate::exit::{CommandResult, Exit};
use crate::options::{DEFAULT_SEED, Out};
use crate::program;
use crate::terminal::{say, show};
use itertools::Itertools;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};
use tidbench_report::{Folder, Report};
use tidbench_results::{CellKind, Conclusion, Results, Run, RunKind};

/// The most work that a kill without warning, such as a batch system's, can lose.
const CHECKPOINT: Duration = Duration::from_secs(10);

pub(crate) struct Draft<'a> {
    pub(crate) results: Results,
    out: &'a Out,
    /// The results files that the command reads.
    inputs: &'a [PathBuf],
    /// `None` until measuring begins.
    folder: Option<Folder>,
    last_saved: Instant,
}

/// Runs `command`, and then saves and reports what it measured, or why it could not. The command calls
/// [`Draft::begin`] once it has checked its input; a refusal before that leaves the folder alone.
pub(crate) fn produce(
    kind: RunKind,
    out: &Out,
    inputs: &[PathBuf],
    command: impl FnOnce(&mut Draft) -> CommandResult,
) -> CommandResult {
    let run = Run {
        kind: Some(kind),
        command: program::command_line(),
        started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        seed: DEFAULT_SEED,
        partial: true,
        ..Run::default()
    };
    let results = Results::new(tidbench_measure::host::machine(), program::build(), run);
    let mut draft = Draft { results, out, inputs, folder: None, last_saved: Instant::now() };
    match command(&mut draft) {
        Err(refusal @ Exit::BadInput(_)) if draft.folder.is_none() => return Err(refusal),
        Err(Exit::BadInput(why) | Exit::Unjudged(why)) => draft.results.unjudged.push(why),
        Ok(()) | Err(Exit::Failed | Exit::Interrupted) => {}
    }
    draft.finish()
}

impl Draft<'_> {
    /// Takes over the folder, so that no earlier verdict stands there if this process is killed. An
    /// unfinished run of the very same cells is carried on. From here, Ctrl-C asks us to stop and save.
    pub(crate) fn begin(&mut self) -> CommandResult {
        let mut folder = Folder::claim(&self.out.folder)?;
        match folder.results(self.inputs)? {
            Some(earlier) if self.can_resume(&earlier) => {
                say(format_args!("Resuming: {} cells are done.", earlier.cells.len()));
                self.results = Results { unjudged: Vec::new(), ..earlier };
            }
            Some(earlier) => folder.keep(&earlier)?,
            None => {}
        }
        folder.take_messages().into_iter().for_each(say);
        folder.publish(Report::of_run(self.results.clone()).files())?;
        folder.save(&self.results)?;
        self.folder = Some(folder);
        tidbench_child::catch_interrupts().map_err(Exit::unjudged)
    }

    fn can_resume(&self, earlier: &Results) -> bool {
        let (ours, theirs) = (&self.results.run, &earlier.run);
        theirs.partial
            && ours.selection.is_some()
            && earlier.machine == self.results.machine
            && (&theirs.selection, &theirs.program, theirs.shard)
                == (&ours.selection, &ours.program, ours.shard)
    }

    /// Saves the cells so far, if that has not been done for a while.
    pub(crate) fn checkpoint(&mut self) -> CommandResult {
        if self.last_saved.elapsed() > CHECKPOINT { self.save() } else { Ok(()) }
    }

    fn save(&mut self) -> CommandResult {
        self.results.run.seconds +=
            std::mem::replace(&mut self.last_saved, Instant::now()).elapsed().as_secs_f64();
        self.folder.iter().try_for_each(|folder| Ok(folder.save(&self.results)?))
    }

    fn finish(mut self) -> CommandResult {
        if self.folder.is_none() {
            self.begin()?;
        }
        if self.results.cells.iter().any(|cell| cell.kind() == CellKind::Timing) {
            self.results
                .unjudged
                .extend(tidbench_heap::can_count_pages().err().map(|e| e.to_string()));
        }
        let interrupted = tidbench_child::interrupted();
        self.results.run.partial = interrupted;
        if let Err(Exit::BadInput(why)) = self.save() {
            show(Report::of_run(self.results).summary());
            return Err(Exit::Unjudged(why));
        }
        let folder = self.folder.expect("the draft has begun");
        let outcome = present(&Report::of_run(self.results), folder);
        if interrupted { Err(Exit::Interrupted) } else { outcome }
    }
}

/// Writes and prints `report`, and ends as it concludes.
pub(crate) fn present(report: &Report, mut folder: Folder) -> CommandResult {
    show(report.summary());
    folder.publish(report.files()).map_err(Exit::unjudged)?;
    folder.take_messages().into_iter().for_each(say);
    say(format_args!("\nPlots and exact values: {}", folder.page().display()));
    match report.conclusion() {
        Conclusion::Passed => Ok(()),
        Conclusion::Unjudged => Err(Exit::unjudged(report.gaps().iter().unique().join("; "))),
        Conclusion::Failed => Err(Exit::Failed),
    }
}
