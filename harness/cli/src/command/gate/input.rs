//! The base or the head, as the user gave it.

use super::check::CheckCommand;
use crate::exit::{CommandResult, Exit};
use crate::options::Plugins;
use crate::worker::{self, Role};
use elf::{ElfStream, abi::PT_INTERP, endian::AnyEndian};
use itertools::Itertools;
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use tidbench_gate::{Side, Source};
use tidbench_measure::{Grid, Selection, Stop, Workers};
use tidbench_results::{Cell, Key, Origin, Results, Shard, file};

pub(super) enum Input {
    Program(PathBuf),
    /// With the name that it gives itself.
    Plugin(PathBuf, String),
    Stored(Box<Results>),
}

/// What both sides are made from.
pub(super) struct Request<'a> {
    pub(super) selection: Selection,
    /// For executables to load.
    pub(super) plugins: &'a Plugins,
    /// The name under which a plug-in on either side is compared.
    pub(super) plugin_name: Option<&'a str>,
    pub(super) seed: u64,
    /// The sides' files outlast the command, so a repeat command may name them.
    pub(super) files_last: bool,
}

fn explain(path: &Path) -> impl Fn(Stop) -> Exit {
    move |stop| match stop {
        Stop::Fault(fault) if fault.status.is_failure() => Exit::bad_input(format_args!(
            "{} does not answer as tidbench: it {}",
            path.display(),
            fault.detail
        )),
        stop => Exit::of_worker(stop, Exit::BadInput),
    }
}

impl Input {
    pub(super) fn open(side: &str, path: &Path) -> CommandResult<Self> {
        let missing = |e| {
            Exit::unjudged(format_args!(
                "there is no {side} to compare: cannot open {}: {e}",
                path.display()
            ))
        };
        let file = File::open(file::results_at(path)).map_err(missing)?;
        let elf = ElfStream::<AnyEndian, _>::open_stream(file);
        if elf.is_err() && tidstore_plugin::Source::new(path).is_none() {
            return Ok(Self::Stored(Box::new(Results::load(path).map_err(Exit::bad_input)?)));
        }
        // A bare name would be looked up on the search path.
        let path = std::path::absolute(path).map_err(missing)?;
        if elf.is_ok_and(|elf| elf.segments().iter().any(|segment| segment.p_type == PT_INTERP)) {
            return Ok(Self::Program(path));
        }
        let plugins = Plugins { paths: vec![path.clone()] };
        let (_, listings) = worker::ours(&plugins)?;
        Ok(Self::Plugin(path, worker::loaded(&listings, &plugins)[0].into()))
    }

    pub(super) fn plugin_name(&self) -> Option<&str> {
        if let Self::Plugin(_, name) = self { Some(name) } else { None }
    }

    pub(super) fn stored(&self) -> Option<&Results> {
        if let Self::Stored(results) = self { Some(results) } else { None }
    }

    /// The tables that a user's crate has added to an executable.
    pub(super) fn own_tables(&self) -> CommandResult<Vec<String>> {
        let Self::Program(path) = self else { return Ok(Vec::new()) };
        let workers = Workers(worker::launcher(path, Role::Measure, &Plugins::default(), None));
        let listings = workers.listings().map_err(explain(path))?.into_iter();
        Ok(listings
            .filter(|listing| listing.origin == Origin::Plugin)
            .map(|listing| listing.name)
            .collect())
    }

    /// Why stored results cannot stand for the `side`, when the gate judges `shard` or else everything.
    pub(super) fn gap(&self, side: &str, shard: Option<Shard>) -> Option<String> {
        let run = &self.stored()?.run;
        match run.shard.filter(|&stored| Some(stored) != shard) {
            _ if run.partial => Some(format!("the {side} is a run that did not finish")),
            Some(Shard { index, count }) => Some(format!(
                "the {side} is only shard {index}/{count}; join the shards with `tidbench report`"
            )),
            None => None,
        }
    }

    /// The side, and every key that it could have had if no flag had narrowed its suite. If the user
    /// names no table, it has `tables`, or else those of the suite.
    pub(super) fn side(
        &self,
        request: &Request,
        tables: Vec<String>,
    ) -> CommandResult<(Side, Vec<Key>)> {
        let mut selection = request.selection.clone();
        let mut whole = Selection { axes: Grid::default(), ..selection.clone() };
        whole.axes.strategy = request.plugin_name.map_or(tables, |name| vec![name.into()]);
        if selection.axes.strategy.is_empty() || request.plugin_name.is_some() {
            selection.axes.strategy.clone_from(&whole.axes.strategy);
        }
        let (path, program, plugins) = match self {
            Self::Program(path) => (path, path.clone(), request.plugins.clone()),
            Self::Plugin(path, _) => {
                (path, worker::this_program(), Plugins { paths: vec![path.clone()] })
            }
            Self::Stored(results) => {
                return Ok(stored_side(results, &selection.axes, request.plugin_name));
            }
        };
        let name = request.plugin_name.filter(|_| self.plugin_name().is_some());
        let workers = Workers(worker::launcher(&program, Role::Measure, &plugins, name));
        let build = workers.build().map_err(explain(path))?;
        let plan = workers.plan(&selection).map_err(explain(path))?;
        let whole = workers.plan(&whole).map_err(explain(path))?;
        let groups = plan.groups.iter().chain(&whole.groups);
        let keys = groups.flat_map(|group| group.cells()).map(|(key, _)| key).collect();

        let subjects = plan.groups.iter().flat_map(|group| &group.subjects);
        let checked = subjects.filter(|(_, origin)| *origin != Origin::Floor && name.is_none());
        let checker = CheckCommand {
            program,
            plugins: plugins.paths,
            strategies: checked.map(|(name, _)| name.clone()).unique().collect(),
            rename: name.map(String::from),
            seed: request.seed,
            keeps_repeat: request.files_last,
        };
        let source = Source::Live(workers, plan);
        Ok((
            Side {
                source,
                build,
                instructions: HashMap::new(),
                checker: Some(Box::new(checker)),
                gap: None,
            },
            keys,
        ))
    }
}

fn stored_side(results: &Results, axes: &Grid, plugin_name: Option<&str>) -> (Side, Vec<Key>) {
    let mut cells = results.cells.clone();
    let is_plugin = |cell: &Cell| cell.origin == Origin::Plugin;
    let is_one =
        cells.iter().filter(|cell| is_plugin(cell)).map(|cell| &cell.key.strategy).all_equal();
    if let Some(name) = plugin_name.filter(|_| is_one) {
        cells
            .iter_mut()
            .filter(|cell| is_plugin(cell))
            .for_each(|cell| cell.key.strategy = name.into());
    }
    let keys = cells.iter().map(|cell| cell.key.clone()).collect();
    cells.retain(|cell| axes.admits(&cell.key));
    let (source, build) = (Source::Stored(cells), results.build.clone());
    (Side { source, build, instructions: HashMap::new(), checker: None, gap: None }, keys)
}
