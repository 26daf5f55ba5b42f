//! Turns the backtraces that `stacks` wrote into functions, files and lines.

use crate::stacks::{CRASHED, HUNG, MISUSE};
use addr2line::Loader;
use itertools::Itertools;
use std::collections::HashMap;
use std::path::Path;
use std::{env, fmt};

/// The most frames of one backtrace that are shown, and the most bytes of a function's name.
const MOST_FRAMES: usize = 12;
const LONGEST_NAME: usize = 100;

/// Whose code a frame is in, from the least to the most worth showing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Harness,
    /// The C and C++ runtimes, and Rust's standard library.
    Runtime,
    /// The table's library, in a stub or a system header.
    Library,
    Table,
}

#[derive(Clone, PartialEq)]
struct Frame {
    function: Option<String>,
    /// A source file and line, or else an object file and offset.
    place: String,
    owner: Owner,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.function {
            Some(function) => write!(f, "{function} at {}", self.place),
            None => f.write_str(&self.place),
        }
    }
}

/// Each with its label, innermost frame first.
pub(crate) struct Backtraces(Vec<(String, Vec<Frame>)>);

impl Backtraces {
    pub(crate) fn read(text: &str) -> Self {
        let (mut all, mut loaders) = (Vec::<(String, Vec<Frame>)>::new(), HashMap::new());
        for (first, rest) in text.lines().filter_map(|line| line.split_once(' ')) {
            match (u64::from_str_radix(first, 16), all.last_mut()) {
                (Ok(offset), Some((_, frames))) => {
                    let loader = loaders.entry(rest).or_insert_with(|| Loader::new(rest).ok());
                    frames.extend(resolve(loader.as_ref(), Path::new(rest), offset));
                }
                _ => all.push((rest.into(), Vec::new())),
            }
        }
        for (_, frames) in &mut all {
            // What comes before the harness's handler or stub, such as its return into libc, is noise.
            let first_of_table = frames
                .iter()
                .position(|frame| frame.owner >= Owner::Library)
                .unwrap_or(frames.len());
            let start =
                frames[..first_of_table].iter().rposition(|frame| frame.owner == Owner::Harness);
            let end = frames
                .iter()
                .rposition(|frame| frame.owner >= Owner::Library)
                .map_or(0, |last| last + 1);
            frames.truncate(end);
            frames.drain(..start.unwrap_or(0).min(end));
            frames.retain(|frame| frame.owner != Owner::Harness);
        }
        all.retain(|(_, frames)| !frames.is_empty());
        Self(all)
    }

    /// The innermost frame of the table's own code in the backtrace with this label.
    pub(crate) fn place(&self, label: &str) -> Option<String> {
        let (_, frames) = self.0.iter().find(|(known, _)| known == label)?;
        frames.iter().rev().max_by_key(|frame| frame.owner).map(Frame::to_string)
    }

    /// Where the table failed, which tells one cause from another.
    pub(crate) fn cause(&self) -> Option<String> {
        [MISUSE, CRASHED, HUNG].into_iter().find_map(|label| self.place(label))
    }

    /// The backtraces that show a failure, as text.
    pub(crate) fn of_the_failure(&self) -> String {
        let failures =
            self.0.iter().filter(|(label, _)| [MISUSE, CRASHED, HUNG].contains(&&**label));
        let show = |(label, frames): &(String, Vec<Frame>)| {
            let first = frames.iter().position(|frame| frame.owner >= Owner::Library).unwrap_or(0);
            // Of the frames in the runtime, only the one that the table called is shown.
            let called = first.checked_sub(1).filter(|&called| frames[called].function.is_some());
            let shown = frames.iter().skip(called.unwrap_or(first)).take(MOST_FRAMES);
            format!("{label}:\n  {}", shown.format("\n  "))
        };
        failures.map(show).unique().join("\n\n")
    }
}

/// The frames at one address: more than one where functions were inlined.
fn resolve(loader: Option<&Loader>, object: &Path, offset: u64) -> Vec<Frame> {
    let name = object.file_name().unwrap_or_default().to_string_lossy();
    let mut found = Vec::new();
    if let Some(mut frames) = loader.and_then(|loader| loader.find_frames(offset).ok()) {
        while let Ok(Some(frame)) = frames.next() {
            let function =
                frame.function.and_then(|function| Some(function.demangle().ok()?.into_owned()));
            found.push((
                function,
                frame.location.and_then(|location| Some((location.file?, location.line?))),
            ));
        }
    }
    if found.is_empty() {
        let symbol = loader.and_then(|loader| loader.find_symbol(offset));
        found.push((
            symbol.map(|symbol| addr2line::demangle_auto(symbol.into(), None).into_owned()),
            None,
        ));
    }
    let is_this_program =
        [object.canonicalize().ok(), object.read_link().ok()].contains(&env::current_exe().ok());
    let is_runtime = ["libc.so", "ld-linux", "libpthread", "libgcc_s", "libstdc++", "libc++"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    let frame = |(function, line): (Option<String>, Option<(&str, u32)>)| {
        let path = function.as_deref().unwrap_or_default().trim_start_matches('<');
        let owner = match line {
            _ if is_runtime
                || ["std::", "core::", "alloc::"]
                    .iter()
                    .any(|prefix| is_this_program && path.starts_with(prefix)) =>
            {
                Owner::Runtime
            }
            _ if is_this_program && is_harness(path) => Owner::Harness,
            Some((file, _))
                if !["/include/c++/", "/rustc/", "/lib/gcc/"]
                    .iter()
                    .any(|system| file.contains(system)) =>
            {
                Owner::Table
            }
            None if is_this_program => Owner::Table,
            _ => Owner::Library,
        };
        let place = match line {
            Some((file, line)) => format!("{}:{line}", shorten(Path::new(file)).display()),
            None if is_this_program => format!("tidbench+{offset:#x}"),
            None => format!("{name}+{offset:#x}"),
        };
        // A stub has no symbol of its own, and would get that of whatever comes before it.
        let function =
            function.filter(|function| function != "_init").map(|function| {
                match function.floor_char_boundary(LONGEST_NAME) {
                    end if end < function.len() => format!("{}...", &function[..end]),
                    _ => function,
                }
            });
        Frame { function, place, owner }
    };
    found.into_iter().map(frame).collect()
}

fn is_harness(function: &str) -> bool {
    function.starts_with("tidbench") && !function.starts_with("tidbench_check::specimens")
        || !function.contains("::")
        || ["tidstore_plugin", "test::", "itertools", "serde"]
            .iter()
            .any(|prefix| function.starts_with(prefix))
}

/// A path under the current folder, without that folder.
fn shorten(path: &Path) -> &Path {
    env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path)
}
