//! The trace file while it is being written.

use super::RecordError;
use crate::event::{Event, MAGIC, VERSION};
use std::fs::{self, File};
use std::io::{self, Write};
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
        Ok(Self { path: path.into(), file, existed, began: None, written: Ok(()) })
    }

    pub(super) fn write(&mut self, event: Event) {
        if self.written.is_ok() {
            self.written = self.append(event);
        }
    }

    fn append(&mut self, event: Event) -> io::Result<()> {
        if self.began.is_none() {
            // A pipe or a device cannot be emptied.
            if self.file.metadata()?.is_file() {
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
