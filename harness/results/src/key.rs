//! The axes that identify a cell. Each is declared once, below, and flags, suites, cells' names, the
//! results file and the exports follow from that.

use crate::axis::{self, Domain::*, FieldType};
use serde::{Deserialize, Serialize};
use std::fmt;
use wildmatch::WildMatch;

/// An axis of a [`Key`].
pub type Axis = axis::Axis<Key>;

/// Each line is `CONSTANT field: type, domain`, then `= "default"` if it has one, then `stated` if
/// [`axis::Axis::states_default`]. Its comment is the flag's help.
macro_rules! axes {
    ($(#[doc = $help:literal] $constant:ident $field:ident: $type:ty, $domain:expr $(, = $default:literal $($stated:ident)?)?;)*) => {
        /// Where a cell lies on every axis. Axes that do not apply are `None`.
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct Key {
            /// The table under test. Empty for cells that test a GPU runtime or a ring policy alone.
            #[serde(default, skip_serializing_if = "String::is_empty")]
            pub strategy: String,
            /// The workload, or the name of a hazard or GPU probe.
            pub workload: String,
            $(#[doc = $help] #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)*
        }

        $(#[doc = $help] pub const $constant: &Axis = &Axis {
            name: stringify!($field),
            help: $help.trim_ascii(),
            domain: $domain,
            default: [$(Some($default),)? None][0],
            states_default: !concat!($($(stringify!($stated))?)?).is_empty(),
            get: |key| key.$field.clone().map(FieldType::into_value),
            set: |key, value| key.$field = value.and_then(FieldType::from_value),
        };)*

        /// Every axis, in the order in which cells' names give them.
        pub const AXES: &[&Axis] = &[$($constant),*];
    };
}

axes! {
    /// Id patterns, or trace:FILE
    PATTERN pattern: String, Name, = "dense" stated;
    /// How a trace's threads get ids: kernel, counter, recycled; by default, each in turn
    SCHEME scheme: String, Name;
    /// Running threads, or "cores"
    THREADS threads: u32, CoresOrUpTo(10_000);
    /// Distinct ids in the table; raised to the threads
    IDS ids: u32, UpTo(1 << 24), = "4096" stated;
    /// The size of each value: 8 or 88
    VALUE_BYTES value_bytes: u32, OneOf(&[8, 88]), = "8" stated;
    /// Tables that `own` and `lookup` use in turn
    TABLES tables: u32, UpTo(10_000), = "1";

    // The GPU crate gives these their meaning. The pool and batch are the HIP runtime's own defaults.
    /// What runs the packets of `dispatch`: model, cuda, hip
    DEVICE device: String, Name, = "model" stated;
    /// Signal ring policies
    POLICY policy: String, Name, = "single-signal" stated;
    /// Starting sizes of the signal ring
    POOL pool: u32, UpTo(1 << 20), = "64" stated;
    /// Packets per doorbell
    BATCH batch: u32, UpTo(1 << 16), = "256" stated;
    /// Packets per launch
    PACKETS packets: u32, UpTo(1 << 24), = "1000" stated;
    /// Launches before the synchronise
    LAUNCHES launches: u32, UpTo(1 << 20), = "1" stated;
    /// When the model finishes packets: eager, stalled, random
    SCHEDULE schedule: String, Name, = "eager" stated;
    /// Whether each packet takes a signal: on, off
    PROFILING profiling: bool, Switch, = "on" stated;
    /// The heap behaviour that the model imitates
    RUNTIME runtime: String, Swept;
    /// The heap limit that was set, in bytes, or `default`
    LIMIT limit: String, Swept;
    /// The size of each device allocation
    BLOCK block: u32, Swept;
}

impl Key {
    /// The key without its strategy: cells with the same group are compared with each other.
    pub fn group(&self) -> Key {
        Key { strategy: String::new(), ..self.clone() }
    }

    /// Every axis by name, with its value where the key states one.
    pub fn axes(&self) -> [(&'static str, Option<String>); AXES.len()] {
        std::array::from_fn(|at| (AXES[at].name, (AXES[at].get)(self).map(|v| v.to_string())))
    }

    /// Whether the cell's name fits `pattern`, in which `*` stands for any text.
    pub fn matches(&self, pattern: &str) -> bool {
        // The name ends in a slash too, so that `*/ids=8/*` means the same wherever the axis stands.
        let (pattern, name) = (WildMatch::new(pattern), self.to_string());
        pattern.matches(&name) || pattern.matches(&(name + "/"))
    }

    /// Whether the cell's ids are those of real threads, which no seed repeats. With them, a table's size
    /// and speed differ from run to run, and so may its refusals.
    pub fn has_real_ids(&self) -> bool {
        self.pattern.as_deref() == Some("os")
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
