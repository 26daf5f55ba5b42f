//! The processors that a run was allowed to use.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::fmt;

/// How the CPUs that a run could use are made up.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Topology {
    /// Logical CPUs.
    pub cpus: u32,
    /// The physical cores that they belong to.
    pub physical_cores: u32,
    /// Those of the cores that are of the fastest kind.
    pub fast_cores: u32,
    /// The control group's quota of processor time, in percent of one CPU.
    pub quota_percent: Option<u32>,
}

impl Topology {
    /// How many threads can run at the same time.
    pub fn usable_cpus(&self) -> u32 {
        self.within_quota(self.cpus).max(1)
    }

    /// How many threads can each have the whole of a fast core. A small quota makes it 0.
    pub fn whole_cores(&self) -> u32 {
        self.within_quota(self.fast_cores)
    }

    fn within_quota(&self, count: u32) -> u32 {
        self.quota_percent.map_or(count, |percent| count.min(percent / 100))
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} logical, {} physical", self.cpus, self.physical_cores)?;
        if self.fast_cores < self.physical_cores {
            write!(f, ", {} of the fastest kind", self.fast_cores)?;
        }
        self.quota_percent.map_or(Ok(()), |percent| write!(f, ", with a quota of {percent}%"))
    }
}
