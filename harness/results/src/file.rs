//! Reading and writing the files that users keep.

use crate::run::{FORMAT, Results};
use serde::Deserialize;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io::Read};

/// The name of the results file in an output folder.
pub const RESULTS: &str = "results.json";

/// The largest text file that is read.
pub const MAX_BYTES: u64 = 1 << 30;

/// Why a file could not be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
    #[error("{0} is larger than the limit of 1 GiB; split it")]
    TooLarge(PathBuf),
    #[error("{0} is empty or cut off; copy it again or repeat the run")]
    CutOff(PathBuf),
    #[error("{0} is not a tidbench results file ({1}); name the results.json that a run wrote")]
    Broken(PathBuf, serde_json::Error),
    #[error("{0} has format {1}, but this tidbench reads format {FORMAT}; upgrade tidbench")]
    OtherFormat(PathBuf, u32),
}

/// A text file's contents: UTF-8, or whatever its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let unreadable = |e| Error::Read(path.into(), e);
    let file = fs::File::open(path).map_err(unreadable)?;
    let stated = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    // A pipe states no size, so what is read is bounded as well.
    if stated > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_BYTES
    {
        return Err(Error::TooLarge(path.into()));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A short name for `bytes` that is the same on every machine and in every release.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
}

/// The results file that a user means by `path`: that file, or the one in that folder.
pub fn results_at(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(RESULTS) } else { path.into() }
}

/// Replaces `path` in one step, creating its folder: readers see the old file or the new, whole.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let as_umask_allows = fs::Permissions::from_mode(0o666);
        let mut draft =
            tempfile::Builder::new().permissions(as_umask_allows).tempfile_in(folder)?;
        draft.write_all(contents)?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|e| Error::Write(path.into(), e))
}

impl Results {
    /// Reads a results file, or the one in a folder.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let path = &results_at(path);
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let text = read_text(path)?;
        let explain = |e: serde_json::Error| match e.is_eof() {
            true => Error::CutOff(path.into()),
            false => Error::Broken(path.into(), e),
        };
        match serde_json::from_str(&text).map_err(explain)? {
            Versioned { format: FORMAT } => serde_json::from_str(&text).map_err(explain),
            Versioned { format } => Err(Error::OtherFormat(path.into(), format)),
        }
    }

    /// Writes a results file atomically.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let mut json = serde_json::to_vec(self).map_err(|e| Error::Write(path.into(), e.into()))?;
        json.push(b'\n');
        write_atomically(path, &json)
    }
}
