//! Building a commit and the working tree alike, for `gate --since`.

use super::checkout::{Checkout, Repository};
use crate::exit::{CommandResult, Exit};
use crate::terminal::say;
use cargo_metadata::{Message, MetadataCommand, Package};
use itertools::Itertools;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};
use tempfile::TempDir;
use tidstore_plugin::Source;

/// At a nanosecond an operation, where a loop falls in a cache line moves its time by more than most real
/// changes do. With every function at the start of a line, an edit elsewhere cannot shift it.
const RUST_ALIGNMENT: &str = "-Cllvm-args=-align-all-functions=6";
const C_ALIGNMENT: &str = "-falign-functions=64";

#[derive(clap::Args)]
#[command(next_help_heading = "In a git repository")]
#[group(id = "in_repository")]
pub(super) struct Args {
    /// Build this commit and the working tree, and gate your tables in them
    #[arg(long, value_name = "REV", conflicts_with_all = ["base", "head"])]
    pub(super) since: Option<String>,
    /// The crate whose program calls tidbench::main [default: the only one]
    #[arg(long, short, value_name = "NAME", requires = "since", conflicts_with = "paths")]
    pub(super) package: Option<String>,
    /// A shell command that makes the --plugin file. Without one, that file is compiled
    #[arg(long, value_name = "COMMAND", requires_all = ["since", "paths"])]
    pub(super) build: Option<String>,
}

/// The base's and the head's program or library.
pub(super) struct Built {
    pub(super) files: [PathBuf; 2],
    _folder: TempDir,
}

enum Recipe<'a> {
    Crate {
        name: String,
        target: PathBuf,
    },
    /// The file is given from the repository's root.
    Plugin {
        file: PathBuf,
        build: Option<&'a str>,
    },
}

fn io_failure(error: io::Error) -> Exit {
    Exit::unjudged(format_args!(
        "cannot prepare the builds: {error}; check TMPDIR and the free space"
    ))
}

pub(super) fn build(args: &Args, revision: &str, plugins: &[PathBuf]) -> CommandResult<Built> {
    let repository = Repository::here()?;
    let commit = repository.commit(revision)?;
    let recipe = match plugins {
        [] => find_crate(args.package.as_deref())?,
        [file] => {
            let outside =
                || Exit::bad_input(format_args!("{} lies outside the repository", file.display()));
            let file = repository.root.join(&repository.prefix).join(file);
            let file = file.strip_prefix(&repository.root).map_err(|_| outside())?.into();
            Recipe::Plugin { file, build: args.build.as_deref() }
        }
        _ => {
            return Err(Exit::bad_input(
                "--since takes one --plugin; gate each in a run of its own",
            ));
        }
    };
    let folder = tempfile::tempdir().map_err(io_failure)?;
    // A crate's builds take minutes, so they are kept for the next run.
    let work = match &recipe {
        Recipe::Crate { target, .. } => target.join("tidbench-gate"),
        Recipe::Plugin { .. } => folder.path().join("work"),
    };
    let lock = fs::create_dir_all(&work).and_then(|()| File::open(&work)).map_err(io_failure)?;
    lock.try_lock().map_err(|_| {
        Exit::bad_input(format_args!("another gate is building in {}; wait for it", work.display()))
    })?;

    let checkout = Checkout::new(&repository, &work)?;
    let sides = [("base", commit), ("head", checkout.snapshot()?)];
    // A plug-in with no name of its own is called after its file.
    let name = match &recipe {
        Recipe::Crate { name, .. } => name.into(),
        Recipe::Plugin { file, .. } => {
            PathBuf::from(file.file_name().unwrap_or_default()).with_extension("so")
        }
    };
    let files = sides.each_ref().map(|(side, _)| folder.path().join(side).join(&name));
    for ((side, tree), kept) in sides.iter().zip(&files) {
        say(format_args!("Building the {side}."));
        checkout.switch_to(tree)?;
        let here = checkout.root.join(&repository.prefix);
        let made = match &recipe {
            Recipe::Crate { name, .. } => build_crate(name, &here, &work.join("target")),
            Recipe::Plugin { file, build } => {
                build_plugin(&checkout.root.join(file), *build, &here, &work)
            }
        };
        fs::create_dir(folder.path().join(side)).map_err(io_failure)?;
        let copied = made.and_then(|made| fs::copy(made, kept));
        copied.map_err(|e| Exit::unjudged(format_args!("the {side} does not build: {e}")))?;
    }
    Ok(Built { files, _folder: folder })
}

fn find_crate(name: Option<&str>) -> CommandResult<Recipe<'static>> {
    let workspace = MetadataCommand::new().no_deps().exec().map_err(|e| {
        Exit::bad_input(format_args!(
            "there is no crate here; for a C or C++ table, give --plugin FILE ({e})"
        ))
    })?;
    let is_ours = |name: &str| name == env!("CARGO_PKG_NAME");
    let is_wanted = |package: &&Package| match name {
        Some(name) => package.name == name,
        None => is_ours(&package.name) || package.dependencies.iter().any(|it| is_ours(&it.name)),
    };
    let programs =
        workspace.packages.iter().filter(|package| package.targets.iter().any(|it| it.is_bin()));
    match programs.clone().filter(is_wanted).exactly_one() {
        Ok(package) => Ok(Recipe::Crate {
            name: package.name.to_string(),
            target: workspace.target_directory.clone().into(),
        }),
        Err(_) => Err(Exit::bad_input(format_args!(
            "give --package the crate whose program calls tidbench::main; those with a program are: {}",
            programs.map(|package| &package.name).join(", ")
        ))),
    }
}

fn build_crate(name: &str, here: &Path, target: &Path) -> io::Result<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([
        "build",
        "--release",
        "--bins",
        "--message-format=json-render-diagnostics",
        "--package",
        name,
    ]);
    // With one unit, an edit cannot move a function to another and so change what is inlined.
    // Callgrind needs the symbols.
    cargo
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
        .env("CARGO_PROFILE_RELEASE_STRIP", "false");
    match env::var("RUSTFLAGS") {
        Ok(theirs) => cargo.env("RUSTFLAGS", format!("{theirs} {RUST_ALIGNMENT}")),
        Err(_) => cargo.arg(format!("--config=build.rustflags=['{RUST_ALIGNMENT}']")),
    };
    let ran = cargo
        .arg("--target-dir")
        .arg(target)
        .current_dir(here)
        .stderr(Stdio::inherit())
        .output()?;
    let programs =
        Message::parse_stream(&*ran.stdout).flatten().filter_map(|message| match message {
            Message::CompilerArtifact(artifact) => artifact.executable,
            _ => None,
        });
    match programs.exactly_one() {
        _ if !ran.status.success() => Err(io::Error::other("cargo says why above")),
        Ok(program) => Ok(program.into()),
        Err(_) => Err(io::Error::other(format!("{name} must have exactly one program"))),
    }
}

fn build_plugin(file: &Path, build: Option<&str>, here: &Path, work: &Path) -> io::Result<PathBuf> {
    if let Some(build) = build {
        run_build(build, here, work)?;
    }
    let Some(source) = Source::new(file) else { return Ok(file.into()) };
    let library = work.join("table.so");
    source.in_folder(here).compile(&library).map_err(io::Error::other).map(|()| library)
}

fn run_build(build: &str, here: &Path, work: &Path) -> io::Result<()> {
    tidstore_plugin::write_headers(work)?;
    let mut shell = Command::new("bash");
    shell
        .args(["-eo", "pipefail", "-c", build])
        .current_dir(here)
        .stdin(Stdio::null())
        .stdout(io::stderr());
    for name in ["CFLAGS", "CXXFLAGS"] {
        shell.env(name, format!("{} {C_ALIGNMENT}", env::var(name).unwrap_or("-O2".into())));
    }
    match shell.env("TIDBENCH_INCLUDE", work).status()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("--build ended with {status}"))),
    }
}
