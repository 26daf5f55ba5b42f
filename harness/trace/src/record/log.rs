//! The trace file while it is being written.

use super::RecordError;
use crate::event::{Event, MAGIC, VERSION};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Instant;

pub(super) struct Log {
    path: PathBuf,
    file: File,
    existed: bool,
    /// When the first event was written. Until then the file keeps its old contents.
    began: Option<Instant>,
    /// The first failure. The program runs on regardless, but no later line may follow a gap.
    written: io::Result<()>,
}

impl Log {
    /// Finds out now, before the program runs, whether its trace can be written.
    pub(super) fn open(path: &Path) -> Result<Self, RecordError> {
        let existed = path.symlink_metadata().is_ok();
        let file = fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
            .and_then(|()| File::options().append(true).create(true).open(path))
            .map_err(|error| RecordError::Unwritable(path.into(), error))?;
        if file.metadata()?.is_file() {
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(RecordError::Busy(path.into()));
            }
            let mut start = Vec::new();
            File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
            if !MAGIC.as_bytes().starts_with(&start) {
                return Err(RecordError::NotATrace(path.into()));
            }
        }
        Ok(Self { path: path.into(), file, existed, began: None, written: Ok(()) })
    }

    /// Copies the trace that the file holds to the first free name of the form `app.trace.1`.
    fn keep_earlier(&self) -> io::Result<()> {
        let mut names = (1..).map(|nth: u64| self.path.with_added_extension(nth.to_string()));
        let kept = names.find(|name| name.symlink_metadata().is_err()).expect("they do not end");
        fs::copy(&self.path, &kept)?;
        let _ = writeln!(io::stderr(), "The earlier trace is kept as {kept:?}.");
        Ok(())
    }

    pub(super) fn write(&mut self, event: Event) {
        if self.written.is_ok() {
            self.written = self.append(event);
        }
    }

    fn append(&mut self, event: Event) -> io::Result<()> {
        if self.began.is_none() {
            // A pipe or a device cannot be emptied.
            if self.file.metadata()?.is_file() && self.file.metadata()?.len() > 0 {
                self.keep_earlier()?;
                self.file.set_len(0)?;
            }
            self.file.write_all(format!("{MAGIC} {VERSION}\n").as_bytes())?;
        }
        let microseconds = self.began.get_or_insert_with(Instant::now).elapsed().as_micros();
        // Unbuffered and in one call, so that even SIGKILL loses nothing.
        self.file.write_all(format!("{microseconds} {event}\n").as_bytes())
    }

    /// Marks the trace as whole, and passes the command's status on if it is.
    pub(super) fn finish(&mut self, status: ExitStatus) -> Result<ExitStatus, RecordError> {
        self.write(Event::End);
        let cut_off = |error| RecordError::CutOff(self.path.clone(), error, status);
        std::mem::replace(&mut self.written, Ok(())).map(|()| status).map_err(cut_off)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if self.began.is_none() && !self.existed {
            let _ = fs::remove_file(&self.path);
        }
    }
}
