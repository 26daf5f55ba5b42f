//! A figure with its uncertainty, and the names that figures are stored under.

use crate::stats;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Nanoseconds per operation, as one thread sees it.
pub const NS_PER_OP: &str = "ns_per_op";
/// Operations per second over all threads. In `dispatch` an operation is a packet.
pub const OPS_PER_S: &str = "ops_per_s";
/// The 99th percentile of single operations' latency.
pub const P99_NS: &str = "p99_ns";
/// The worst single operation's latency.
pub const MAX_NS: &str = "max_ns";
/// Memory held by the filled tables and their values.
pub const BYTES: &str = "bytes";
/// Calls to the allocator or the kernel for memory while the tables were filled.
pub const ALLOCATIONS: &str = "allocations";
/// Calls for memory per operation, once the tables are filled.
pub const ALLOCATIONS_PER_OP: &str = "allocations_per_op";
/// Instructions per operation.
pub const INSTRUCTIONS: &str = "instructions";
/// Signals in one submitter's ring after its launches.
pub const RING_SIZE: &str = "ring_size";
/// Times that one submitter blocked on an unfinished packet.
pub const WAITS: &str = "waits";
/// Batches that one submitter published.
pub const DOORBELLS: &str = "doorbells";

/// Whether a rise in the named metric is an improvement.
pub fn higher_is_better(name: &str) -> bool {
    name == OPS_PER_S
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
