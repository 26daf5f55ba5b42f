//! Facts about this program and how it was called.

use itertools::Itertools;
use std::path::Path;
use tidbench_results::Build;

/// How this program was built.
pub fn build() -> Build {
    Build {
        rustc: env!("TIDBENCH_RUSTC").into(),
        commit: env!("TIDBENCH_COMMIT").into(),
        target: Some(env!("TIDBENCH_TARGET").into()),
    }
}

/// What the user calls this program: a crate with a strategy of its own has another name.
pub(crate) fn name() -> String {
    let invoked = std::env::args_os().next().unwrap_or_default();
    Path::new(&invoked).file_name().map_or("tidbench".into(), |name| name.to_string_lossy().into())
}

/// The command line, quoted for a shell. A comma list needs no quotes.
pub(crate) fn command_line() -> String {
    let quote = |word: &str| {
        word.split(',').map(|part| shlex::try_quote(part).unwrap_or_default()).join(",")
    };
    let words = std::env::args_os().skip(1).map(|word| quote(&word.to_string_lossy()));
    ["tidbench".to_owned()].into_iter().chain(words).join(" ")
}
