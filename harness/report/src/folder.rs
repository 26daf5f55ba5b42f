//! The output folder. Every command writes to it through [`Folder`], which never loses results and
//! never changes a file that tidbench did not write.

use crate::plot::{file_stem, signature};
use crate::{export, page};
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use tidbench_results::Results;
use tidbench_results::file::{self, RESULTS, digest, write_atomically};

/// Where replaced results are kept.
const EARLIER: &str = "earlier";
/// The digest and name of each file of the report, which tells them from a user's files.
const LIST: &str = ".tidbench-files";

/// Why a folder cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadFolder {
    #[error("cannot write to {0}: {1}; choose another --out")]
    Unwritable(PathBuf, io::Error),
    #[error("another tidbench is writing to {0}; wait for it, or choose another --out")]
    Busy(PathBuf),
    #[error("{0} is in the way, and is not as tidbench wrote it; move it, or choose another --out")]
    NotOurs(PathBuf),
    #[error("{0} is an input, and the new results would replace it; choose another --out")]
    Input(PathBuf),
    #[error(transparent)]
    File(#[from] file::Error),
}

/// An output folder that this process has to itself.
pub struct Folder {
    path: PathBuf,
    /// The lines of [`LIST`].
    listed: BTreeSet<String>,
    /// What the user should be told.
    messages: Vec<String>,
    _lock: File,
}

fn list_line(name: &str, contents: impl AsRef<[u8]>) -> String {
    format!("{} {name}", digest(contents))
}

/// The files that every report has. Plots come and go with the cells.
fn fixed_names() -> impl Iterator<Item = &'static str> {
    export::ALL.into_iter().map(|(name, _)| name).chain([page::NAME])
}

impl Folder {
    /// Makes and locks the folder, and finds out now whether a report can be written to it.
    pub fn claim(path: &Path) -> Result<Self, BadFolder> {
        let unwritable = |e| BadFolder::Unwritable(path.into(), e);
        fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path)).map_err(unwritable)?;
        let lock = File::open(path).map_err(unwritable)?;
        lock.try_lock().map_err(|e| match e {
            TryLockError::WouldBlock => BadFolder::Busy(path.into()),
            TryLockError::Error(e) => unwritable(e),
        })?;
        let list = fs::read_to_string(path.join(LIST)).unwrap_or_default();
        let listed = list.lines().map(String::from).collect();
        let folder = Self { path: path.into(), listed, messages: Vec::new(), _lock: lock };
        let unlisted = folder.unlisted_report();
        let is_in_the_way = |name: &&str| !folder.may_write(name) && !unlisted.contains(*name);
        match fixed_names().find(is_in_the_way) {
            Some(name) => Err(BadFolder::NotOurs(path.join(name))),
            None => Ok(folder),
        }
    }

    /// The results that the folder holds, for a command that is about to replace them. It is an error
    /// if they are among its `inputs`, or are some other file of that name.
    pub fn results(&self, inputs: &[PathBuf]) -> Result<Option<Results>, BadFolder> {
        let path = self.path.join(RESULTS);
        let resolved = |path: &Path| {
            let absent = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
            path.canonicalize().ok().or_else(absent)
        };
        if inputs.iter().any(|input| resolved(&file::results_at(input)) == resolved(&path)) {
            return Err(BadFolder::Input(path));
        }
        let Ok(found) = path.symlink_metadata() else { return Ok(None) };
        let results = found.is_file().then(|| Results::load(&path).ok()).flatten();
        results.map(Some).ok_or(BadFolder::NotOurs(path))
    }

    /// Moves the folder's results, which are `old`, to where nothing will replace them.
    pub fn keep(&mut self, old: &Results) -> Result<(), BadFolder> {
        if old.run.partial && old.cells.is_empty() {
            return Ok(());
        }
        let name = file_stem(&format!("{} {:?}", old.run.started, old.kind()));
        let kept = self.move_aside(&name, [RESULTS])?.join(RESULTS);
        self.messages.push(format!("The earlier results are kept as {}.", kept.display()));
        Ok(())
    }

    /// Writes `results.json`. Whatever was there must have been kept, or be part of `results`.
    pub fn save(&self, results: &Results) -> Result<(), BadFolder> {
        Ok(results.save(&self.path.join(RESULTS))?)
    }

    /// Replaces the folder's report with `files`, which are names and contents.
    pub fn publish(&mut self, mut files: Vec<(String, String)>) -> Result<(), BadFolder> {
        let unlisted = self.unlisted_report();
        if !unlisted.is_empty() {
            // The page goes last, as it is what shows that the others are a report.
            let names = unlisted.iter().map(String::as_str).filter(|&name| name != page::NAME);
            let kept = self.move_aside("report", names.chain([page::NAME]))?;
            self.messages.push(format!("The earlier report is kept in {}.", kept.display()));
        }
        for (name, _) in &mut files {
            while !self.may_write(name) {
                self.messages.push(format!("{name} is yours, so the new one is new-{name}."));
                name.insert_str(0, "new-");
            }
        }
        let old = Vec::from_iter(self.listed.iter().filter_map(|line| line.split_once(' ')));
        let is_stale = |name: &&str| !files.iter().any(|(new, _)| new == name) && self.wrote(name);
        for name in old.into_iter().map(|(_, name)| name).filter(is_stale) {
            fs::remove_file(self.path.join(name)).map_err(|e| self.unwritable(e))?;
        }
        // While the files are replaced, the list has both sets, so that a kill disowns neither.
        let new = BTreeSet::from_iter(files.iter().map(|(name, text)| list_line(name, text)));
        self.set_list(&self.listed | &new)?;
        for (name, contents) in &files {
            write_atomically(&self.path.join(name), contents.as_bytes())?;
        }
        self.set_list(new)
    }

    /// The page of the report.
    pub fn page(&self) -> PathBuf {
        self.path.join(page::NAME)
    }

    /// Sentences about the files that were moved or written under another name.
    pub fn take_messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    fn unwritable(&self, error: io::Error) -> BadFolder {
        BadFolder::Unwritable(self.path.clone(), error)
    }

    fn set_list(&mut self, lines: BTreeSet<String>) -> Result<(), BadFolder> {
        let text = String::from_iter(lines.iter().flat_map(|line| [line, "\n"]));
        self.listed = lines;
        Ok(write_atomically(&self.path.join(LIST), text.as_bytes())?)
    }

    /// The contents of a plain file that lies directly in the folder. A link is never ours.
    fn read(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.path.join(name);
        let is_plain = !name.contains('/') && path.symlink_metadata().ok()?.is_file();
        is_plain.then(|| fs::read(path).ok())?
    }

    fn wrote(&self, name: &str) -> bool {
        self.read(name).is_some_and(|bytes| self.listed.contains(&list_line(name, bytes)))
    }

    fn may_write(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_err() || self.wrote(name)
    }

    /// The files of a report that has no list, as after a copy that skipped hidden files. Nothing shows
    /// whether a user has edited them, so they are kept and not replaced.
    fn unlisted_report(&self) -> BTreeSet<String> {
        let starts_with = |name: &str, start: &str| {
            self.read(name).is_some_and(|bytes| bytes.starts_with(start.as_bytes()))
        };
        if !self.listed.is_empty() || !starts_with(page::NAME, page::OPENING) {
            return BTreeSet::new();
        }
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let is_plot = |name: &str| name.ends_with(".svg") && starts_with(name, &signature(name));
        names.filter(|name| is_plot(name) || fixed_names().any(|fixed| fixed == name)).collect()
    }

    /// Moves `files` into a new folder under [`EARLIER`], called `name` if that is free.
    fn move_aside<'a>(
        &self,
        name: &str,
        files: impl IntoIterator<Item = &'a str>,
    ) -> Result<PathBuf, BadFolder> {
        let earlier = self.path.join(EARLIER);
        let unwritable = |e| BadFolder::Unwritable(earlier.clone(), e);
        fs::create_dir_all(&earlier).map_err(unwritable)?;
        let (mut place, mut nth) = (earlier.join(name), 1);
        while let Err(e) = fs::create_dir(&place) {
            if e.kind() != ErrorKind::AlreadyExists {
                return Err(unwritable(e));
            }
            nth += 1;
            place = earlier.join(format!("{name}.{nth}"));
        }
        for file in files {
            fs::rename(self.path.join(file), place.join(file)).map_err(unwritable)?;
        }
        Ok(place)
    }
}
