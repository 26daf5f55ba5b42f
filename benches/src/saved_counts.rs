//! The files of instruction counts: this run's, the one before, and named baselines.

use crate::Options;
use crate::cells::SEED;
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use tidbench_measure::host;
use tidbench_results::{Cell, Key, Results, Run, file, metric};

const PREVIOUS: &str = "previous.json";

pub(crate) struct SavedCounts {
    earlier: HashMap<Key, f64>,
    destinations: Vec<PathBuf>,
}

impl SavedCounts {
    /// Moves the last run's counts away, so that nobody takes them for those of a run that failed.
    pub(crate) fn clear(folder: &Path) -> Result<()> {
        match std::fs::rename(folder.join(file::RESULTS), folder.join(PREVIOUS)) {
            Err(e) if e.kind() != ErrorKind::NotFound => {
                Err(e).with_context(|| format!("cannot write to {}", folder.display()))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn open(folder: &Path, options: &Options) -> Result<Self> {
        let named = |name: &String| folder.join("baselines").join(name.replace('/', "_") + ".json");
        let earlier = match &options.baseline {
            Some(name) => Some(Results::load(&named(name)).with_context(|| {
                format!("there is no baseline {name:?}; make it with --save-baseline")
            })?),
            None => Results::load(&folder.join(PREVIOUS)).ok(),
        };
        if let Some(other) =
            earlier.as_ref().filter(|run| run.build.rustc != tidbench::build().rustc)
        {
            println!("The earlier counts come from another compiler: {}.", other.build.rustc);
        }
        let counts = earlier.into_iter().flat_map(|run| run.cells);
        Ok(Self {
            earlier: counts
                .filter_map(|cell| Some((cell.key.clone(), cell.value(metric::INSTRUCTIONS)?)))
                .collect(),
            destinations: [folder.join(file::RESULTS)]
                .into_iter()
                .chain(options.save_baseline.as_ref().map(named))
                .collect(),
        })
    }

    /// How `now` compares with the earlier run.
    pub(crate) fn change(&self, key: &Key, now: f64) -> String {
        match self.earlier.get(key) {
            None => "new".into(),
            Some(&before) if before == now => "same".into(),
            Some(&before) => format!("{:+.3}%", (now / before - 1.0) * 100.0),
        }
    }

    pub(crate) fn save(self, cells: Vec<Cell>) -> Result<()> {
        let run = Run {
            command: "cargo bench --bench instructions".into(),
            seed: SEED,
            ..Run::default()
        };
        let results = Results { cells, ..Results::new(host::machine(), tidbench::build(), run) };
        for path in self.destinations {
            results.save(&path)?;
            println!("Instructions per operation: {}", path.display());
        }
        Ok(())
    }
}
