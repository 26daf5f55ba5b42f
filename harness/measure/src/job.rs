//! All that a worker needs to measure one cell.

use crate::pattern;
use crate::{Fault, host};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use tidbench_results::Key;
use tidstore::Id;

/// One cell, ready to run. Different builds exchange it in the gate, so fields are only ever added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The cell.
    pub key: Key,
    /// The seed of its orders.
    pub seed: u64,
    /// The most memory that it may take.
    pub memory: u64,
    /// The cell's distinct ids in order of first use, then its arrivals if any id comes twice.
    ids_file: PathBuf,
}

impl Job {
    pub(crate) fn threads(&self) -> usize {
        self.key.threads.unwrap_or(1) as usize
    }

    /// The distinct ids, and the arrivals if they differ.
    pub(crate) fn ids(&self) -> io::Result<(Vec<Id>, Vec<Id>)> {
        let bytes = std::fs::read(&self.ids_file)?;
        let mut ids = bytes.as_chunks().0.iter().map(|&id| Id::from_ne_bytes(id));
        Ok((ids.by_ref().take(self.key.ids.unwrap_or(1) as usize).collect(), ids.collect()))
    }
}

/// Makes jobs. Each set of ids is drawn once, so that all subjects get the same, even real ones.
/// Jobs can be run for as long as this lives.
pub struct Jobs {
    seed: u64,
    memory: u64,
    drawn: HashMap<Key, Result<File, Fault>>,
}

impl Jobs {
    /// Jobs whose ids and orders follow from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { seed, memory: host::memory_budget(), drawn: HashMap::new() }
    }

    /// The job for `key`, unless its pattern cannot give so many ids.
    pub fn job(&mut self, key: &Key) -> Result<Job, Fault> {
        let ids = Key {
            pattern: key.pattern.clone(),
            scheme: key.scheme.clone(),
            ids: key.ids,
            ..Key::default()
        };
        let file = self.drawn.entry(ids).or_insert_with(|| {
            store(&pattern::arrivals(key, self.seed)?, key)
                .map_err(|e| Fault::unjudged(format_args!("cannot store the ids: {e}")))
        });
        // The file has no name, so nothing is left behind however we end.
        let ids_file = format!(
            "/proc/{}/fd/{}",
            std::process::id(),
            file.as_ref().map_err(Fault::clone)?.as_raw_fd()
        );
        Ok(Job {
            key: key.clone(),
            seed: self.seed,
            memory: self.memory,
            ids_file: ids_file.into(),
        })
    }
}

fn store(arrivals: &[Id], key: &Key) -> io::Result<File> {
    let mut file = BufWriter::new(tidbench_child::memory_file()?);
    let mut write = |id: &Id| file.write_all(&id.to_ne_bytes());
    if Some(arrivals.len() as u32) != key.ids {
        arrivals.iter().unique().try_for_each(&mut write)?;
    }
    arrivals.iter().try_for_each(write)?;
    Ok(file.into_inner()?)
}
