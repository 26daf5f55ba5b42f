//! This program as its own child process.

use crate::exit::{CommandResult, Exit};
use crate::options::Plugins;
use crate::{Registry, compiled};
use itertools::Itertools;
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tidbench_child::Launcher;
use tidbench_measure::{Listing, Workers};
use tidbench_results::Origin;

#[derive(Clone, Copy, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    Measure,
    Check,
    Probe,
}

/// Another build may start this one with these arguments, so they only ever gain options.
#[derive(clap::Args)]
pub(crate) struct Args {
    role: Role,
    #[command(flatten)]
    plugins: Plugins,
    /// The plug-in's name, in place of its own
    #[arg(long)]
    name: Option<String>,
}

pub(crate) fn run(args: Args, registry: fn() -> Registry) -> CommandResult {
    tidbench_child::connect().map_err(Exit::bad_input)?;
    tidbench_heap::report_refusals();
    let registry = || {
        registry()
            .with_plugins(&args.plugins.paths, args.name.as_deref())
            .map_err(|e| e.to_string())
    };
    let served = match args.role {
        Role::Measure => tidbench_measure::serve(&crate::build(), || Ok(registry()?.contenders())),
        Role::Check => tidbench_check::serve(&registry().map_err(Exit::BadInput)?.candidates()),
        Role::Probe => tidbench_gpu::probe::serve(),
    };
    served.map_err(Exit::bad_input)
}

/// The running program, even if a rebuild replaces its file in the middle of a run. A child cannot
/// use our `/proc/PID/exe`, because under an emulator that is the emulator.
pub(crate) fn this_program() -> PathBuf {
    static PROGRAM: LazyLock<File> =
        LazyLock::new(|| File::open("/proc/self/exe").expect("/proc is mounted"));
    format!("/proc/{}/fd/{}", std::process::id(), PROGRAM.as_raw_fd()).into()
}

pub(crate) fn launcher(
    program: &Path,
    role: Role,
    plugins: &Plugins,
    name: Option<&str>,
) -> Launcher {
    let option = |flag: &str, value: &std::ffi::OsStr| OsString::from_iter([flag.as_ref(), value]);
    let mut args = vec!["worker".into(), role.to_string().into()];
    args.extend(
        plugins.paths.iter().map(|path| option("--plugin=", compiled::library(path).as_os_str())),
    );
    args.extend(name.map(|name| option("--name=", name.as_ref())));
    Launcher::new(program, args)
}

/// This program's workers and what they can measure. Plug-ins are loaded only there, in case they crash.
/// Those that are given as source are compiled first, and from then on [`launcher`] takes them too.
pub(crate) fn ours(plugins: &Plugins) -> CommandResult<(Workers, Vec<Listing>)> {
    plugins.paths.iter().try_for_each(|path| compiled::compile(path))?;
    let workers = Workers(launcher(&this_program(), Role::Measure, plugins, None));
    let paths = plugins.paths.iter().map(|path| path.display()).join(", ");
    let listings = workers.listings().map_err(|stop| match stop {
        tidbench_measure::Stop::Fault(fault) if fault.status.is_failure() && !paths.is_empty() => {
            Exit::bad_input(format_args!(
                "{paths} {} as it was loaded: it {}",
                fault.status, fault.detail
            ))
        }
        stop => Exit::of_worker(stop, Exit::BadInput),
    })?;
    match listings.iter().duplicates_by(|listing| &listing.name).next() {
        Some(Listing { name, .. }) => Err(Exit::bad_input(format_args!(
            "two tables are called {name:?}; give yours another name"
        ))),
        None => Ok((workers, listings)),
    }
}

/// The names of the tables that `--plugin` added to `listings`.
pub(crate) fn loaded<'a>(listings: &'a [Listing], plugins: &Plugins) -> Vec<&'a str> {
    let users = Vec::from_iter(
        listings
            .iter()
            .filter(|listing| listing.origin == Origin::Plugin)
            .map(|listing| listing.name.as_str()),
    );
    users[users.len() - plugins.paths.len()..].to_vec()
}
