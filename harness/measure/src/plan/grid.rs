//! Values on each axis, as flags or as a table in a suite.

use super::error::BadSelection;
use crate::contender::Listing;
use crate::{host, pattern, workload};
use clap::{Arg, ArgAction, ArgMatches, Command, error::ErrorKind};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::VariantArray;
use tidbench_results::axis::{AxisValue, Domain};
use tidbench_results::key::{AXES, Axis, IDS, PATTERN, SCHEME, THREADS};
use tidbench_results::{Key, names};
use tidbench_trace::Scheme;

const STRATEGY: &str = "strategy";
const WORKLOAD: &str = "workload";

/// Values on each axis. An axis with none takes its default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "toml::Table")]
pub struct Grid {
    /// The tables; by default, all but the specimens.
    pub strategy: Vec<String>,
    /// The workloads; by default, all.
    pub workload: Vec<String>,
    /// By flag.
    #[serde(flatten)]
    values: BTreeMap<String, Vec<AxisValue>>,
}

/// The axes that users can set.
fn selectable() -> impl Iterator<Item = &'static Axis> {
    AXES.iter().copied().filter(|axis| axis.domain != Domain::Swept)
}

/// The names on an axis, each with a line about it.
pub fn choices(axis: &Axis) -> Vec<(&'static str, &'static str)> {
    match axis.name {
        name if name == PATTERN.name => pattern::ALL.iter().map(|p| (p.name, p.about)).collect(),
        name if name == SCHEME.name => {
            Scheme::VARIANTS.iter().map(|s| (s.into(), s.description())).collect()
        }
        name => tidbench_gpu::choices(name),
    }
}

impl Grid {
    /// Adds a value, or a range of them, as a user would type it after `--flag`.
    pub fn add(&mut self, flag: &str, text: &str) -> Result<(), BadSelection> {
        let flags = selectable().map(|axis| (axis.flag(), Some(axis)));
        let flags = flags.chain([STRATEGY, WORKLOAD].map(|flag| (flag.into(), None)));
        match names::find("axis", flag, flags, |known| known.0.clone())? {
            (flag, Some(axis)) => self.values.entry(flag).or_default().extend(axis.parse(text)?),
            (flag, None) if flag == STRATEGY => self.strategy.push(text.into()),
            (_, None) => self.workload.push(text.into()),
        }
        Ok(())
    }

    /// A grid of flags and their values, each as for [`Grid::add`].
    pub fn of<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, BadSelection> {
        let mut grid = Self::default();
        pairs.into_iter().try_for_each(|(flag, text)| grid.add(flag, text)).map(|()| grid)
    }

    /// The values that were given for `axis`, with `cores` as a number.
    pub(super) fn values(&self, axis: &Axis) -> Vec<AxisValue> {
        let resolve = |value: &AxisValue| match value {
            AxisValue::Name(_) if axis.name == THREADS.name => AxisValue::Number(host::cores()),
            value => value.clone(),
        };
        self.values.get(&axis.flag()).into_iter().flatten().map(resolve).collect()
    }

    pub(super) fn overridden_by(&self, named: &Grid) -> Grid {
        let pick =
            |ours: &Vec<_>, theirs: &Vec<_>| if theirs.is_empty() { ours } else { theirs }.clone();
        Grid {
            strategy: pick(&self.strategy, &named.strategy),
            workload: pick(&self.workload, &named.workload),
            values: self.values.clone().into_iter().chain(named.values.clone()).collect(),
        }
    }

    /// Checks every name, also on axes that no selected workload has.
    pub(super) fn check(&self, listings: &[Listing]) -> Result<(), BadSelection> {
        for name in &self.strategy {
            names::find(STRATEGY, name, listings, |listing| &listing.name)?;
        }
        self.workload.iter().try_for_each(|name| workload::find(name).map(drop))?;
        for axis in selectable().filter(|axis| axis.domain == Domain::Name) {
            for name in self.values(axis).iter().map(AxisValue::to_string) {
                match name.strip_prefix(pattern::TRACE).filter(|_| axis.name == PATTERN.name) {
                    Some(path) => drop(pattern::load_trace(path)?),
                    None => drop(names::find(axis.name, &name, choices(axis), |known| known.0)?),
                }
            }
        }
        Ok(())
    }

    /// Whether a stored cell has one of the values on each axis that has any.
    pub fn admits(&self, key: &Key) -> bool {
        let among = |named: &[String], name| named.is_empty() || named.contains(name);
        let on = |axis: &Axis| {
            let has_axis = workload::find(&key.workload).is_ok_and(|workload| workload.has(axis));
            let stored = if has_axis { axis.of(key) } else { (axis.get)(key) };
            let raised = |value| match value {
                AxisValue::Number(ids) if axis.name == IDS.name => {
                    AxisValue::Number(ids.max(key.threads.unwrap_or(1)))
                }
                value => value,
            };
            let named = self.values(axis).into_iter().map(raised).collect_vec();
            named.is_empty() || stored.is_none_or(|stored| named.contains(&stored))
        };
        among(&self.strategy, &key.strategy)
            && among(&self.workload, &key.workload)
            && selectable().all(on)
    }
}

impl TryFrom<toml::Table> for Grid {
    type Error = BadSelection;

    fn try_from(table: toml::Table) -> Result<Self, BadSelection> {
        let mut grid = Self::default();
        for (flag, values) in &table {
            for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
                grid.add(flag, &value.as_str().map_or_else(|| value.to_string(), String::from))?;
            }
        }
        Ok(grid)
    }
}

impl clap::Args for Grid {
    fn augment_args(command: Command) -> Command {
        let flag = |name: String, help: String| {
            let list = Arg::new(name.clone()).action(ArgAction::Append).value_delimiter(',');
            list.value_name(name.to_uppercase()).long(name).help(help)
        };
        let axis_flag = |axis: &Axis| match axis.domain {
            Domain::UpTo(most) | Domain::CoresOrUpTo(most) => {
                flag(axis.flag(), format!("{} [at most {most}]", axis.help))
            }
            _ => flag(axis.flag(), axis.help.into()),
        };
        command
            .arg(flag(STRATEGY.into(), "Tables to measure [default: all but the specimens]".into()))
            .arg(flag(WORKLOAD.into(), "What to do to them".into()))
            .args(selectable().map(axis_flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Grid {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flags = selectable()
            .map(Axis::flag)
            .chain([STRATEGY, WORKLOAD].map(String::from))
            .collect_vec();
        let given = flags.iter().flat_map(|flag| {
            let texts = matches.get_many::<String>(flag).into_iter().flatten();
            texts.map(move |text| (flag.as_str(), text.as_str()))
        });
        Self::of(given).map_err(|e| clap::Error::raw(ErrorKind::InvalidValue, e))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|grid| *self = grid)
    }
}
