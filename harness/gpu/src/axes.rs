//! The named GPU axes.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};
use tidbench_results::names::{self, UnknownName};

/// Declares an axis. Each value's one-line comment is also its description for users.
macro_rules! axis {
    ($(#[$doc:meta])* $name:ident, $word:literal { $($values:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Display, EnumMessage, IntoStaticStr, VariantArray, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($values)* }

        impl $name {
            /// Every value, in the order shown to users.
            pub const ALL: &[Self] = Self::VARIANTS;

            /// The name in flags and results.
            pub fn name(self) -> &'static str {
                self.into()
            }

            /// One line for `tidbench list`.
            pub fn description(self) -> &'static str {
                self.get_documentation().unwrap_or_default()
            }
        }

        impl std::str::FromStr for $name {
            type Err = UnknownName;

            fn from_str(name: &str) -> Result<Self, UnknownName> {
                names::find($word, name, Self::ALL.iter().copied(), |value| value.name())
            }
        }
    };
}

axis! {
    /// What runs the packets.
    DeviceKind, "device" {
        /// A model on the CPU; its figures are not GPU time
        Model,
        /// The first NVIDIA GPU, through the CUDA driver
        Cuda,
        /// The first AMD GPU, through HIP; needs a build with the `hip` feature
        Hip,
    }
}

axis! {
    /// Where a packet gets its signal: when the ring grows, and how it takes a signal back.
    Policy, "policy" {
        /// Grows when a signal is busy or not yet collected; leaks signals
        Uncollected,
        /// Grows when a signal is busy; can deadlock
        BusyOnly,
        /// As busy-only, starting with at least a batch of signals; can deadlock
        MaxPool,
        /// As max-pool, looking a batch ahead; can deadlock
        MaxPoolLookahead,
        /// Grows when a signal is busy or belongs to this launch
        SameOwner,
        /// Grows when a signal is busy, and takes back one signal at a time
        SingleSignal,
        /// Has no ring; each launch creates its own signals, and destroys them when it has finished
        PerLaunch,
        /// As per-launch, but a finished launch leaves its signals to a later one
        PerLaunchRecycled,
    }
}

axis! {
    /// When the modelled device finishes packets.
    Schedule, "schedule" {
        /// Finishes whatever is published at once
        Eager,
        /// Finishes only what is waited for
        Stalled,
        /// Finishes packets in seeded random bursts
        Random,
    }
}

/// The names on a GPU axis, each with a line about it.
pub fn choices(axis: &str) -> Vec<(&'static str, &'static str)> {
    match axis {
        "device" => DeviceKind::ALL.iter().map(|it| (it.name(), it.description())).collect(),
        "policy" => Policy::ALL.iter().map(|it| (it.name(), it.description())).collect(),
        "schedule" => Schedule::ALL.iter().map(|it| (it.name(), it.description())).collect(),
        _ => Vec::new(),
    }
}

impl Policy {
    /// Whether the policy is here to show the deadlock.
    pub fn deadlocks(self) -> bool {
        matches!(self, Self::BusyOnly | Self::MaxPool | Self::MaxPoolLookahead)
    }

    /// Whether packets share a ring of signals. If not, each launch has signals of its own.
    pub fn has_ring(self) -> bool {
        !matches!(self, Self::PerLaunch | Self::PerLaunchRecycled)
    }

    /// Whether the policy is here to show the signal leak.
    pub fn leaks(self) -> bool {
        self == Self::Uncollected
    }
}
