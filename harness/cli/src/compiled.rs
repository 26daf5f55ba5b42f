//! Plug-ins that were given as source, each compiled once into a temporary folder.

use crate::exit::{CommandResult, Exit};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempDir;
use tidstore_plugin::{CompileError, Source};

fn built() -> MutexGuard<'static, BTreeMap<PathBuf, (TempDir, PathBuf)>> {
    static BUILT: Mutex<BTreeMap<PathBuf, (TempDir, PathBuf)>> = Mutex::new(BTreeMap::new());
    BUILT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Compiles `path` if it is a C or C++ file that has not been compiled yet.
pub(crate) fn compile(path: &Path) -> CommandResult {
    let Some(source) = Source::new(path).filter(|_| !built().contains_key(path)) else {
        return Ok(());
    };
    let refuse = |why: &dyn std::fmt::Display| {
        Exit::bad_input(format_args!("cannot use the plug-in {path:?}: {why}"))
    };
    path.metadata().map_err(|error| refuse(&error))?;
    let folder = tempfile::tempdir().map_err(|error| refuse(&CompileError::Folder(error)))?;
    // A plug-in with no name of its own is called after its file.
    let library = folder.path().join(path.file_name().unwrap_or_default()).with_extension("so");
    source.compile(&library).map_err(|error| refuse(&error))?;
    built().insert(path.into(), (folder, library));
    Ok(())
}

/// The library that [`compile`] made of `path`, or else `path` itself.
pub(crate) fn library(path: &Path) -> PathBuf {
    built().get(path).map_or(path, |(_, library)| library).into()
}

pub(crate) fn remove_all() {
    built().clear();
}
