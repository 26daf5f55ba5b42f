//! Values on each axis, as flags or as a table in a suite, and their cross product.

use super::{BadSelection, MAX_IDS, MAX_THREADS, load_trace};
use crate::{Listing, host, pattern, workload};
use clap::builder::BoolishValueParser;
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, OneOrMany, PickFirst, serde_as};
use std::fmt;
use std::str::FromStr;
use strum::VariantArray;
use tidbench_gpu::{DeviceKind, Policy, Schedule, Settings};
use tidbench_results::{Key, names};
use tidbench_trace::Scheme;

const DEFAULT_PATTERN: &str = "dense";
const DEFAULT_IDS: u32 = 4096;

/// A number of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Threads {
    /// So many.
    Count(u32),
    /// As many as the machine has cores.
    #[serde(skip_deserializing, serialize_with = "as_word")]
    Cores,
}

fn as_word<S: serde::Serializer>(serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str("cores")
}

impl FromStr for Threads {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "cores" => Ok(Self::Cores),
            _ => text
                .parse()
                .map(Self::Count)
                .map_err(|_| format!("give a number from 1 to {MAX_THREADS}, or \"cores\"")),
        }
    }
}

impl fmt::Display for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Cores => f.write_str("cores"),
        }
    }
}

/// Declares each axis once: as a flag, as a key in a suite, and as something that can be overridden.
macro_rules! grid {
    ($($(#[$attribute:meta])* $axis:ident: $value:ty as $form:literal,)*) => {
        /// Values on each axis. An axis with none takes its default.
        #[serde_as]
        #[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct Grid {
            $(
                $(#[$attribute])*
                #[arg(long, value_delimiter = ',')]
                #[serde_as(deserialize_as = $form)]
                #[serde(skip_serializing_if = "Vec::is_empty")]
                pub $axis: Vec<$value>,
            )*
        }

        impl Grid {
            pub(super) fn overridden_by(&self, named: &Grid) -> Grid {
                Grid { $($axis: if named.$axis.is_empty() { &self.$axis } else { &named.$axis }.clone()),* }
            }
        }
    };
}

grid! {
    /// Tables to measure [default: all but the specimens]
    strategy: String as "OneOrMany<_>",
    /// What to do to them
    workload: String as "OneOrMany<_>",
    /// Id patterns, or trace:FILE
    pattern: String as "OneOrMany<_>",
    /// How a trace's threads get ids: kernel, counter, recycled [default: all]
    scheme: String as "OneOrMany<_>",
    /// Running threads, up to 10000, or "cores"
    threads: Threads as "OneOrMany<PickFirst<(_, DisplayFromStr)>>",
    /// Distinct ids in the table, up to 16777216; raised to the threads
    ids: u32 as "OneOrMany<_>",
    /// The size of each value: 8 or 88
    value_bytes: u32 as "OneOrMany<_>",
    /// What runs the packets of `dispatch`: model, cuda, hip
    device: String as "OneOrMany<_>",
    /// Signal ring policies
    policy: String as "OneOrMany<_>",
    /// Starting sizes of the signal ring
    pool: u32 as "OneOrMany<_>",
    /// Packets per doorbell
    batch: u32 as "OneOrMany<_>",
    /// Packets per launch
    packets: u32 as "OneOrMany<_>",
    /// Launches before the synchronise
    launches: u32 as "OneOrMany<_>",
    /// When the model finishes packets: eager, stalled, random
    schedule: String as "OneOrMany<_>",
    /// Whether each packet takes a signal: on, off
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    profiling: bool as "OneOrMany<_>",
}

/// `keys`, once with each of `values` set; unchanged if there are none.
fn times<T: Clone>(keys: Vec<Key>, values: &[T], axis: fn(&mut Key) -> &mut Option<T>) -> Vec<Key> {
    if values.is_empty() {
        return keys;
    }
    let set = |(mut key, value): (Key, &T)| {
        *axis(&mut key) = Some(value.clone());
        key
    };
    iproduct!(keys, values).map(set).collect()
}

fn or_default<T: Clone>(values: &[T], default: T) -> Vec<T> {
    if values.is_empty() { vec![default] } else { values.to_vec() }
}

impl Grid {
    /// Checks every value, also on axes that no selected workload has.
    pub(super) fn check(&self, listings: &[Listing]) -> Result<(), BadSelection> {
        fn known<T, N: AsRef<str>>(
            axis: &str,
            given: &[String],
            all: &[T],
            name: fn(&T) -> N,
        ) -> Result<(), BadSelection> {
            Ok(given.iter().try_for_each(|given| {
                names::find(axis, given, all, |known| name(known)).map(drop)
            })?)
        }
        known("strategy", &self.strategy, listings, |listing| listing.name.clone())?;
        known("workload", &self.workload, workload::ALL, |workload| workload.name)?;
        known("scheme", &self.scheme, Scheme::VARIANTS, Scheme::to_string)?;
        known(
            "value size",
            &Vec::from_iter(self.value_bytes.iter().map(u32::to_string)),
            &workload::VALUE_BYTES,
            u32::to_string,
        )?;
        known("device", &self.device, DeviceKind::ALL, DeviceKind::to_string)?;
        known("policy", &self.policy, Policy::ALL, Policy::to_string)?;
        known("schedule", &self.schedule, Schedule::ALL, Schedule::to_string)?;
        for name in &self.pattern {
            match name.strip_prefix(pattern::TRACE) {
                Some(path) => drop(load_trace(path)?),
                None => known("pattern", std::slice::from_ref(name), pattern::ALL, |pattern| {
                    pattern.name
                })?,
            }
        }
        let ranges = [
            ("threads", &self.thread_counts(), MAX_THREADS),
            ("ids", &self.ids, MAX_IDS),
            ("pool", &self.pool, tidbench_gpu::MAX_POOL),
            ("batch", &self.batch, tidbench_gpu::MAX_BATCH),
            ("packets", &self.packets, tidbench_gpu::MAX_PACKETS),
            ("launches", &self.launches, tidbench_gpu::MAX_LAUNCHES),
        ];
        ranges.into_iter().try_for_each(|(axis, values, most)| {
            match values.iter().find(|value| !(1..=most).contains(value)) {
                Some(&value) => Err(BadSelection::Range { axis, value, most }),
                None => Ok(()),
            }
        })
    }

    /// Whether a stored cell has one of the values on each axis that has any.
    pub fn admits(&self, key: &Key) -> bool {
        fn among<T: PartialEq>(named: &[T], value: &Option<T>) -> bool {
            named.is_empty() || value.as_ref().is_none_or(|value| named.contains(value))
        }
        let raised = Vec::from_iter(self.ids.iter().map(|&ids| ids.max(key.threads.unwrap_or(1))));
        let words = [
            (&self.pattern, &key.pattern),
            (&self.scheme, &key.scheme),
            (&self.device, &key.device),
            (&self.policy, &key.policy),
            (&self.schedule, &key.schedule),
        ];
        let numbers = [
            (&raised, &key.ids),
            (&self.value_bytes, &key.value_bytes),
            (&self.pool, &key.pool),
            (&self.batch, &key.batch),
            (&self.packets, &key.packets),
            (&self.launches, &key.launches),
        ];
        among(&self.strategy, &Some(key.strategy.clone()))
            && among(&self.workload, &Some(key.workload.clone()))
            && (self.threads.is_empty() || among(&self.thread_counts(), &key.threads))
            && among(&self.profiling, &key.profiling)
            && words.iter().all(|(named, value)| among(named, value))
            && numbers.iter().all(|(named, value)| among(named, value))
    }

    pub(super) fn workloads(&self) -> impl Iterator<Item = &'static str> {
        let names = workload::ALL.iter().map(|workload| workload.name);
        names.filter(|name| {
            self.workload.is_empty() || self.workload.iter().any(|named| named == name)
        })
    }

    /// By default the powers of two up to the cores, and the cores.
    fn thread_counts(&self) -> Vec<u32> {
        let count = |threads: &Threads| {
            if let Threads::Count(count) = *threads { count } else { host::cores() }
        };
        match self.threads.is_empty() {
            true => (0..=host::cores().ilog2())
                .map(|power| 1 << power)
                .chain([host::cores()])
                .dedup()
                .collect(),
            false => self.threads.iter().map(count).collect(),
        }
    }

    /// A bound on [`Self::keys`], found without making them.
    pub(super) fn most_keys(&self) -> usize {
        let product = |lengths: &[usize]| {
            lengths.iter().fold(1usize, |product, &length| product.saturating_mul(length.max(1)))
        };
        let shared = product(&[self.pattern.len(), self.thread_counts().len(), self.ids.len()]);
        let gpu = [&self.device, &self.policy, &self.schedule].map(Vec::len);
        let sizes = [&self.pool, &self.batch, &self.packets, &self.launches].map(Vec::len);
        let own = |name| match workload::find(name).is_ok_and(|workload| workload.on_gpu) {
            true => product(&[product(&gpu), product(&sizes), self.profiling.len()]),
            false => self.value_bytes.len().max(1),
        };
        self.workloads().map(own).fold(0, usize::saturating_add).saturating_mul(shared)
    }

    /// The cross product, on the axes that each workload has.
    pub(super) fn keys(&self) -> Result<Vec<Key>, BadSelection> {
        let mut all = Vec::new();
        for name in self.workloads() {
            let keys = self.tables(name)?;
            if workload::find(name)?.on_gpu {
                all.extend(self.with_gpu_axes(keys)?);
            } else {
                all.extend(times(
                    keys,
                    &or_default(&self.value_bytes, workload::VALUE_BYTES[0]),
                    |key| &mut key.value_bytes,
                ));
            }
        }
        Ok(all)
    }

    /// Keys for every pattern, thread count and size. A trace sets its own size.
    fn tables(&self, workload: &str) -> Result<Vec<Key>, BadSelection> {
        let mut keys = Vec::new();
        for (pattern, threads) in
            iproduct!(or_default(&self.pattern, DEFAULT_PATTERN.into()), self.thread_counts())
        {
            let key = Key {
                workload: workload.into(),
                pattern: Some(pattern.clone()),
                threads: Some(threads),
                ..Key::default()
            };
            if let Some(path) = pattern.strip_prefix(pattern::TRACE) {
                let trace = load_trace(path)?;
                let wanted = |scheme: &&Scheme| {
                    self.scheme.is_empty() || self.scheme.contains(&scheme.to_string())
                };
                keys.extend(Scheme::VARIANTS.iter().filter(wanted).map(|&scheme| Key {
                    scheme: Some(scheme.to_string()),
                    ids: Some(trace.busiest().distinct_ids(scheme).len() as u32),
                    ..key.clone()
                }));
            } else {
                keys.extend(
                    or_default(&self.ids, DEFAULT_IDS)
                        .iter()
                        .map(|&ids| Key { ids: Some(ids.max(threads)), ..key.clone() }),
                );
            }
        }
        Ok(keys)
    }

    fn with_gpu_axes(&self, mut keys: Vec<Key>) -> Result<Vec<Key>, BadSelection> {
        keys = times(keys, &self.device, |key| &mut key.device);
        keys = times(keys, &self.policy, |key| &mut key.policy);
        keys = times(keys, &self.pool, |key| &mut key.pool);
        keys = times(keys, &self.batch, |key| &mut key.batch);
        keys = times(keys, &self.packets, |key| &mut key.packets);
        keys = times(keys, &self.launches, |key| &mut key.launches);
        keys = times(keys, &self.schedule, |key| &mut key.schedule);
        keys = times(keys, &self.profiling, |key| &mut key.profiling);
        keys.into_iter().map(|key| Ok(Settings::from_key(&key)?.to_key(key))).collect()
    }
}
