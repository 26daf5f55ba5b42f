//! Compiling a plug-in that is given as one C or C++ file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const HEADERS: [(&str, &str); 2] = [
    ("tidbench.h", include_str!("../../../include/tidbench.h")),
    ("tidbench.hpp", include_str!("../../../include/tidbench.hpp")),
];

/// Writes `tidbench.h` and `tidbench.hpp` into `folder`.
pub fn write_headers(folder: &Path) -> io::Result<()> {
    HEADERS.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}

/// Aligning functions keeps the timings of unchanged code from moving with its layout.
const DEFAULT_FLAGS: [&str; 4] = ["-O2", "-g", "-pthread", "-falign-functions=64"];

/// A C or C++ source file.
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    is_cpp: bool,
    /// Where the compiler runs, if not in the current folder.
    folder: Option<PathBuf>,
}

/// Why a source file gave no library.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// The compiler could not be started.
    #[error(
        "cannot run the compiler `{compiler}`: {error}; install it, or name another in {variable}"
    )]
    NoCompiler {
        /// The command.
        compiler: String,
        /// `CC` or `CXX`.
        variable: &'static str,
        /// What the system said.
        error: io::Error,
    },
    /// The compiler rejected it, with this output.
    #[error("it does not compile:\n{0}")]
    Rejected(String),
    /// A variable such as `CFLAGS` is not a list of words.
    #[error("{0} has a quotation mark that is not closed")]
    Quotation(&'static str),
    /// The headers could not be written beside the output.
    #[error("cannot write to the folder for temporary files: {0}; name another in TMPDIR")]
    Folder(io::Error),
}

impl CompileError {
    /// The gist, in one line.
    pub fn gist(&self) -> String {
        let message = self.to_string();
        let cause = message.lines().find(|line| line.contains("cannot ") || line.contains("error"));
        cause.unwrap_or(&message).trim().into()
    }
}

/// The words of an environment variable, split as a shell would.
fn words(variable: &'static str) -> Result<Vec<String>, CompileError> {
    shlex::split(&env::var(variable).unwrap_or_default()).ok_or(CompileError::Quotation(variable))
}

impl Source {
    /// `None` unless the path ends as a C or C++ file's does.
    pub fn new(path: &Path) -> Option<Self> {
        let is_cpp = match path.extension().and_then(OsStr::to_str)? {
            "c" => false,
            "cc" | "cpp" | "cxx" | "c++" | "C" => true,
            _ => return None,
        };
        // A name that starts with a dash must not be taken for an option.
        let path = if path.as_os_str().as_encoded_bytes().starts_with(b"-") {
            Path::new(".").join(path)
        } else {
            path.into()
        };
        Some(Self { path, is_cpp, folder: None })
    }

    /// Has the compiler run in `folder`. Relative paths, of the source, in flags and of the output, then
    /// start there.
    pub fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Whether `LDLIBS` names libraries beyond those that the compiler links by itself.
    pub fn links_other_libraries() -> bool {
        let usual = ["-lm", "-ldl", "-lrt", "-lpthread", "-pthread", "-latomic", "-lstdc++"];
        words("LDLIBS").is_ok_and(|words| words.iter().any(|word| !usual.contains(&word.as_str())))
    }

    /// Builds the shared library `output` with `CC` or `CXX`, and `CPPFLAGS`, `CFLAGS` or `CXXFLAGS`,
    /// `LDFLAGS` and `LDLIBS`. The headers are written into its folder.
    pub fn compile(&self, output: &Path) -> Result<(), CompileError> {
        self.compile_with(output, &[], &[])
    }

    /// The same, with more sources and more flags.
    pub fn compile_with(
        &self,
        output: &Path,
        sources: &[PathBuf],
        flags: &[String],
    ) -> Result<(), CompileError> {
        let mut command = self.command(output)?;
        command.args(words("CPPFLAGS")?).args(words(if self.is_cpp {
            "CXXFLAGS"
        } else {
            "CFLAGS"
        })?);
        command.args(["-shared", "-fPIC"]).args(flags).arg(&self.path).args(sources);
        self.run(command.args(words("LDFLAGS")?).args(words("LDLIBS")?))
    }

    /// Builds a program that is to load this plug-in, with the same compiler.
    pub fn link_program(
        &self,
        source: &Path,
        output: &Path,
        flags: &[String],
    ) -> Result<(), CompileError> {
        let mut command = self.command(output)?;
        // A sanitizer finds the C++ runtime's functions only if that is loaded from the start.
        self.run(
            command
                .args(flags)
                .arg("-Wl,--no-as-needed")
                .arg(source)
                .arg("-ldl")
                .args(words("LDFLAGS")?),
        )
    }

    fn variable(&self) -> &'static str {
        if self.is_cpp { "CXX" } else { "CC" }
    }

    fn command(&self, output: &Path) -> Result<Command, CompileError> {
        let folder = output.parent().unwrap_or(Path::new("."));
        write_headers(&self.folder.clone().unwrap_or_default().join(folder))
            .map_err(CompileError::Folder)?;
        let mut compiler = words(self.variable())?.into_iter();
        let mut command = Command::new(
            compiler.next().unwrap_or_else(|| if self.is_cpp { "c++" } else { "cc" }.into()),
        );
        command.args(compiler).args(DEFAULT_FLAGS).arg("-I").arg(folder).arg("-o").arg(output);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        Ok(command)
    }

    fn run(&self, command: &mut Command) -> Result<(), CompileError> {
        let compiler = command.get_program().to_string_lossy().into_owned();
        let output = command.stdin(Stdio::null()).output();
        let output = output.map_err(|error| CompileError::NoCompiler {
            compiler,
            variable: self.variable(),
            error,
        })?;
        match output.status.success() {
            true => Ok(()),
            false => Err(CompileError::Rejected(
                String::from_utf8_lossy(&output.stderr).trim_end().into(),
            )),
        }
    }
}
