//! The metrics, each declared once, and a figure with its uncertainty.

use crate::stats;
use crate::unit::Unit;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// What tables, exports and the gate need to know about a metric.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// The name in results and rules.
    pub name: &'static str,
    /// What it counts.
    pub unit: Unit,
    /// Whether a rise is an improvement.
    pub higher_is_better: bool,
    /// It is counted and not sampled, so the same build gives the same figure.
    pub is_exact: bool,
    /// How much worse the gate lets it get by default, as a fraction. `None` if it is not gated.
    pub threshold: Option<f64>,
    /// Which figures can change with the Rust compiler alone.
    pub follows_compiler: Follows,
}

/// See [`Declaration::follows_compiler`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Follows {
    Never,
    InRustTables,
    Always,
}

const UNGATED: Declaration = Declaration {
    name: "",
    unit: Unit::Count,
    higher_is_better: false,
    is_exact: true,
    threshold: None,
    follows_compiler: Follows::Never,
};
const COUNT: Declaration = Declaration { threshold: Some(0.0), ..UNGATED };
const MEMORY: Declaration = Declaration { follows_compiler: Follows::InRustTables, ..COUNT };
const TIME: Declaration = Declaration { unit: Unit::Nanoseconds, is_exact: false, ..UNGATED };

macro_rules! metrics {
    ($($(#[$doc:meta])* $constant:ident = $name:literal { $($fields:tt)* })*) => {
        $($(#[$doc])* pub const $constant: &str = $name;)*

        /// Every metric, in the order in which tables show them.
        pub const ALL: &[Declaration] = &[$(Declaration { name: $name, $($fields)* }),*];
    };
}

metrics! {
    /// Nanoseconds per operation, as one thread sees it. Unchanged code in two builds can differ by
    /// nearly the threshold.
    NS_PER_OP = "ns_per_op" { threshold: Some(0.015), ..TIME }
    /// Operations per second over all threads. In `dispatch` an operation is a packet.
    OPS_PER_S = "ops_per_s" { unit: Unit::PerSecond, higher_is_better: true, ..TIME }
    /// The 99th percentile of single operations' latency.
    P99_NS = "p99_ns" { ..TIME }
    /// The worst single operation's latency.
    MAX_NS = "max_ns" { ..TIME }
    /// The longest operation that recurs at the same place in every pass. Only the gate measures it.
    STALL_NS = "stall_ns" { threshold: Some(1.0), ..TIME }
    /// Instructions per operation. One more in any lookup is well above the threshold, and the C
    /// library's choice of routines is below it.
    INSTRUCTIONS = "instructions" { threshold: Some(0.005), follows_compiler: Follows::Always, ..COUNT }
    /// Memory held by the filled tables and their values.
    BYTES = "bytes" { unit: Unit::Bytes, ..MEMORY }
    /// Calls to the allocator or the kernel for memory while the tables were filled.
    ALLOCATIONS = "allocations" { ..MEMORY }
    /// Calls for memory per operation, once the tables are filled.
    ALLOCATIONS_PER_OP = "allocations_per_op" { ..MEMORY }
    /// Batches that one submitter published.
    DOORBELLS = "doorbells" { ..UNGATED }
    /// What a GPU's `malloc` handed out.
    HANDED_OUT_BYTES = "handed_out_bytes" { unit: Unit::Bytes, ..UNGATED }
    /// What the limit of a GPU's heap read back as.
    READ_BACK_BYTES = "read_back_bytes" { unit: Unit::Bytes, ..UNGATED }
    /// Signals in one submitter's ring after its launches or, with no ring, the most held at once.
    RING_SIZE = "ring_size" { ..COUNT }
    /// Signals that one submitter created, whether or not it still holds them.
    SIGNALS_CREATED = "signals_created" { ..COUNT }
    /// Times that one submitter blocked on an unfinished packet.
    WAITS = "waits" { ..UNGATED }
}

/// The metric of this name. One from a later release is shown as a plain count, and is not gated.
pub fn declared(name: &str) -> &'static Declaration {
    ALL.iter().find(|metric| metric.name == name).unwrap_or(&UNGATED)
}

/// A figure. Sampled figures carry a 95% interval and the samples behind it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    /// The figure; the median where there are samples.
    pub value: f64,
    /// The interval's lower end.
    pub low: Option<f64>,
    /// The interval's upper end.
    pub high: Option<f64>,
    /// Raw samples in the order taken. Within a group, samples with the same index are neighbours
    /// in time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<f64>,
}

impl Metric {
    /// A figure that was counted, not sampled.
    pub fn exact(value: f64) -> Self {
        Self { value, low: None, high: None, samples: Vec::new() }
    }

    /// The median of `samples` with its interval, or `None` if there are none.
    pub fn sampled(samples: Vec<f64>) -> Option<Self> {
        let value = stats::median(&samples)?;
        let (low, high) = stats::median_interval(&samples, stats::CONFIDENCE).unzip();
        Some(Self { value, low, high, samples })
    }

    /// This figure over `other`, from the same group of the same run. Samples are paired by index,
    /// which cancels drift. `None` if `other` is zero.
    pub fn ratio_to(&self, other: &Metric) -> Option<Metric> {
        let pairs = self.samples.iter().zip(&other.samples);
        Self::sampled(pairs.filter(|(_, b)| **b > 0.0).map(|(a, b)| a / b).collect())
            .or_else(|| (other.value > 0.0).then(|| Self::exact(self.value / other.value)))
    }
}
