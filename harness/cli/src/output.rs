//! Beginning, storing and showing results.

use crate::exit::{Exit, Outcome};
use crate::options::Out;
use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::time::{Instant, SystemTime};
use tidbench_report::Report;
use tidbench_results::{Build, Cell, Key, Metric, Results, Run, file, metric};

/// How this program was built.
pub fn build() -> Build {
    Build {
        rustc: env!("TIDBENCH_RUSTC").into(),
        commit: env!("TIDBENCH_COMMIT").into(),
        target: Some(env!("TIDBENCH_TARGET").into()),
    }
}

/// Writes to standard output. A reader that has gone, such as `head`, changes nothing else.
pub(crate) fn show(text: impl Display) {
    let _ = write!(std::io::stdout(), "{text}");
}

/// Results in the making.
pub(crate) struct Draft<'a> {
    pub(crate) results: Results,
    /// Something that was asked for could not be measured.
    pub(crate) is_incomplete: bool,
    out: &'a Out,
    last_saved: Instant,
}

impl<'a> Draft<'a> {
    /// From here on, Ctrl-C is a request to stop and save.
    pub(crate) fn begin(out: &'a Out, seed: u64) -> Outcome<Self> {
        out.check()?;
        tidbench_child::catch_interrupts().map_err(Exit::cannot_measure)?;
        let words = Vec::from_iter(
            std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()),
        );
        let command = format!("tidbench {}", shell_words(&words));
        let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let run = Run { command, started, seed, ..Run::default() };
        Ok(Self {
            results: Results::new(tidbench_measure::host::machine(), build(), run),
            is_incomplete: false,
            out,
            last_saved: Instant::now(),
        })
    }

    pub(crate) fn unsaved_for(&self) -> std::time::Duration {
        self.last_saved.elapsed()
    }

    pub(crate) fn save(&mut self, partial: bool) -> Outcome {
        self.results.run.seconds +=
            std::mem::replace(&mut self.last_saved, Instant::now()).elapsed().as_secs_f64();
        self.results.run.partial = partial;
        self.results.save(&self.out.folder.join(file::RESULTS)).map_err(Exit::bad_input)
    }

    /// Saves and reports. The outcome is `Found` if `is_finding` holds for a cell.
    pub(crate) fn finish(mut self, is_finding: impl Fn(&Cell) -> bool) -> Outcome {
        let interrupted = tidbench_child::interrupted();
        self.save(interrupted || self.is_incomplete)?;
        let found = self.results.cells.iter().any(is_finding);
        report(&Report::new(vec![self.results]).map_err(Exit::bad_input)?, self.out)?;
        match (interrupted, found) {
            (true, _) => Err(Exit::Interrupted),
            (_, true) => Err(Exit::Found),
            _ => Ok(()),
        }
    }
}

/// `words`, quoted for a shell. A comma list needs no quotes.
pub(crate) fn shell_words(words: &[String]) -> String {
    let quote = |word: &String| {
        word.split(',')
            .map(|part| shlex::try_quote(part).unwrap_or_default().into_owned())
            .collect::<Vec<_>>()
            .join(",")
    };
    Vec::from_iter(words.iter().map(quote)).join(" ")
}

pub(crate) fn report(report: &Report, out: &Out) -> Outcome {
    report.write(&out.folder).map_err(Exit::bad_input)?;
    show(report.summary());
    eprintln!("\nPlots and exact values: {}", out.folder.join("index.html").display());
    Ok(())
}

/// The instruction counts in a results file that the `instructions` benchmark wrote.
pub(crate) fn instructions(path: Option<&Path>) -> Outcome<HashMap<Key, Metric>> {
    let Some(path) = path else { return Ok(HashMap::new()) };
    let cells = Results::load(path).map_err(Exit::bad_input)?.cells.into_iter();
    let counts = HashMap::from_iter(
        cells.filter_map(|mut cell| Some((cell.key, cell.metrics.remove(metric::INSTRUCTIONS)?))),
    );
    if counts.is_empty() {
        return Err(Exit::cannot_measure(format_args!(
            "{} has no instruction counts; is valgrind installed?",
            path.display()
        )));
    }
    Ok(counts)
}

/// What the user calls this program: a crate with a strategy of its own has another name.
pub(crate) fn program_name() -> String {
    let invoked = std::env::args_os().next().unwrap_or_default();
    Path::new(&invoked)
        .file_name()
        .map_or("tidbench".into(), |name| name.to_string_lossy().into_owned())
}
