//! The cross product of a grid's values.

use super::error::{BadSelection, MAX_CELLS};
use super::grid::Grid;
use crate::workload::{self, Workload};
use crate::{host, pattern};
use itertools::Itertools;
use strum::VariantArray;
use tidbench_results::Key;
use tidbench_results::axis::AxisValue;
use tidbench_results::key::{Axis, IDS, PATTERN, SCHEME, THREADS};
use tidbench_trace::Scheme;

impl Grid {
    pub(super) fn workloads(&self) -> impl Iterator<Item = &'static Workload> {
        let is_named = |name: &str| self.workload.iter().any(|named| named == name);
        workload::ALL.iter().filter(move |known| self.workload.is_empty() || is_named(known.name))
    }

    /// A key for each combination of values, on the axes that each workload has.
    pub(super) fn keys(&self) -> Result<Vec<Key>, BadSelection> {
        let mut all = Vec::new();
        for workload in self.workloads() {
            let mut keys = vec![Key { workload: workload.name.into(), ..Key::default() }];
            for axis in [PATTERN, SCHEME, THREADS, IDS].iter().chain(workload.axes) {
                let mut longer = Vec::new();
                for key in &keys {
                    for value in self.values_after(key, axis)? {
                        axis.place(longer.push_mut(key.clone()), value);
                    }
                    if all.len() + longer.len() > MAX_CELLS {
                        return Err(BadSelection::TooManyCells);
                    }
                }
                keys = longer;
            }
            for key in keys {
                all.push((workload.settle)(key)?);
            }
        }
        Ok(all)
    }

    /// The values on `axis` for a key whose earlier axes are set. `None` leaves the axis out.
    fn values_after(&self, key: &Key, axis: &Axis) -> Result<Vec<Option<AxisValue>>, BadSelection> {
        let mut values = self.values(axis).into_iter().map(Some).collect_vec();
        let trace = key.pattern.as_deref().and_then(|name| name.strip_prefix(pattern::TRACE));
        let number = |number| Some(AxisValue::Number(number));
        if axis.name == SCHEME.name && trace.is_none() {
            return Ok(vec![None]);
        } else if axis.name == SCHEME.name && values.is_empty() {
            values.extend(
                Scheme::VARIANTS.iter().map(|scheme| Some(AxisValue::Name(scheme.to_string()))),
            );
        } else if axis.name == THREADS.name && values.is_empty() {
            // The powers of two up to the cores, and the cores.
            let powers = (0..=host::cores().ilog2()).map(|power| 1 << power);
            values.extend(powers.chain([host::cores()]).dedup().map(number));
        } else if let Some(path) = trace.filter(|_| axis.name == IDS.name) {
            // A trace sets its own size.
            let ids = pattern::load_trace(path)?.busiest().distinct_ids(pattern::scheme(key)?);
            return Ok(vec![number(ids.len() as u32)]);
        } else if values.is_empty() {
            values.push(axis.of(key));
        }
        for value in values.iter_mut().filter(|_| axis.name == IDS.name) {
            if let Some(AxisValue::Number(ids)) = value {
                *ids = key.threads.unwrap_or(1).max(*ids);
            }
        }
        Ok(values)
    }
}
