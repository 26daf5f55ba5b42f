//! The axes that identify a cell.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::fmt;

/// Where a cell lies on every axis. Axes that do not apply are `None`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    /// The table under test. Empty for cells that test a GPU runtime or a ring policy alone.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub strategy: String,
    /// The workload, or the name of a hazard or GPU probe.
    pub workload: String,
    /// The id pattern.
    pub pattern: Option<String>,
    /// How a trace's threads were given ids: `kernel`, `counter` or `recycled`.
    pub scheme: Option<String>,
    /// Running OS threads.
    pub threads: Option<u32>,
    /// Distinct ids in the table.
    pub ids: Option<u32>,
    /// The size of each value.
    pub value_bytes: Option<u32>,
    /// `model`, `cuda` or `hip`.
    pub device: Option<String>,
    /// The signal ring's policy.
    pub policy: Option<String>,
    /// The signal ring's starting size.
    pub pool: Option<u32>,
    /// Packets per doorbell.
    pub batch: Option<u32>,
    /// Packets per launch.
    pub packets: Option<u32>,
    /// Launches before the synchronise.
    pub launches: Option<u32>,
    /// When the modelled device finishes packets.
    pub schedule: Option<String>,
    /// Whether each packet takes a signal.
    pub profiling: Option<bool>,
    /// The heap behaviour that the model imitates.
    pub runtime: Option<String>,
    /// The heap limit that was set, in bytes, or `default`.
    pub limit: Option<String>,
    /// The size of each device allocation.
    pub block: Option<u32>,
}

impl Key {
    /// The key without its strategy: cells with the same group are compared with each other.
    pub fn group(&self) -> Key {
        Key { strategy: String::new(), ..self.clone() }
    }

    /// Every optional axis by name, with its value where it applies.
    pub fn axes(&self) -> [(&'static str, Option<String>); 16] {
        let number = |axis: Option<u32>| axis.map(|n| n.to_string());
        let switch = |on| if on { "on" } else { "off" }.to_owned();
        [
            ("pattern", self.pattern.clone()),
            ("scheme", self.scheme.clone()),
            ("threads", number(self.threads)),
            ("ids", number(self.ids)),
            ("value_bytes", number(self.value_bytes)),
            ("device", self.device.clone()),
            ("policy", self.policy.clone()),
            ("pool", number(self.pool)),
            ("batch", number(self.batch)),
            ("packets", number(self.packets)),
            ("launches", number(self.launches)),
            ("schedule", self.schedule.clone()),
            ("profiling", self.profiling.map(switch)),
            ("runtime", self.runtime.clone()),
            ("limit", self.limit.clone()),
            ("block", number(self.block)),
        ]
    }

    /// Whether the cell's figures come from the CPU model of a GPU.
    pub fn is_modelled(&self) -> bool {
        self.device.as_deref() == Some("model")
    }
}

/// The cell's unique name, such as `lookup/segmented/pattern=dense/threads=1/ids=4096`.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.workload)?;
        if !self.strategy.is_empty() {
            write!(f, "/{}", self.strategy)?;
        }
        for (axis, value) in self.axes() {
            if let Some(value) = value {
                write!(f, "/{axis}={value}")?;
            }
        }
        Ok(())
    }
}
