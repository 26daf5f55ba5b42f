//! Replacing an earlier report in a folder that may hold users' files too.

use crate::Error;
use crate::plot::signature;
use std::fs;
use std::io::Read;
use std::path::Path;
use tidbench_results::file::write_atomically;

pub fn replace(folder: &Path, files: &[(String, String)]) -> Result<(), Error> {
    for (name, contents) in files {
        write_atomically(&folder.join(name), contents.as_bytes())?;
    }
    for entry in fs::read_dir(folder).map_err(|e| Error::Stale(folder.into(), e))?.flatten() {
        let is_fresh = files.iter().any(|(name, _)| entry.file_name() == name.as_str());
        if !is_fresh && is_our_plot(&entry) {
            fs::remove_file(entry.path()).map_err(|e| Error::Stale(entry.path(), e))?;
        }
    }
    Ok(())
}

/// A plot's signature holds its file name, so a copy that a user keeps under another is theirs.
fn is_our_plot(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().into_owned();
    let signature = signature(&name).into_bytes();
    let mut start = vec![0; signature.len()];
    name.ends_with(".svg")
        && entry.file_type().is_ok_and(|kind| kind.is_file())
        && fs::File::open(entry.path()).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == signature
}
