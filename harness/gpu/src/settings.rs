//! One point on the GPU axes, checked against the limits.

use crate::{DeviceKind, Policy, Schedule};
use serde::{Deserialize, Serialize};
use std::ops::Deref;
use std::str::FromStr;
use tidbench_results::{Key, names::UnknownName};

/// The largest pool.
pub const MAX_POOL: u32 = 1 << 20;
/// The largest batch.
pub const MAX_BATCH: u32 = 1 << 16;
/// The most packets that one submitter sends, over all its launches.
pub const MAX_PACKETS: u32 = 1 << 24;
/// The most launches.
pub const MAX_LAUNCHES: u32 = 1 << 20;

/// A signal, its place in the ring and in its owner's list, in vectors that double.
const SIGNAL_BYTES: u64 = 128;
/// An owner and the smallest allocation for its list.
const LAUNCH_BYTES: u64 = 96;
/// An allowance for what a vendor's runtime keeps per event, graph node or stream.
const RUNTIME_OBJECT_BYTES: u64 = 8 << 10;
/// A submitter that has sent nothing.
const BASE_BYTES: u64 = 1 << 10;

/// A value for every GPU axis, not yet checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axes {
    /// What runs the packets.
    pub device: DeviceKind,
    /// The ring's policy.
    pub policy: Policy,
    /// The ring's starting size.
    pub pool: u32,
    /// Packets per doorbell, once the launch has ramped up.
    pub batch: u32,
    /// Packets per launch.
    pub packets: u32,
    /// Launches before the synchronise.
    pub launches: u32,
    /// When the model finishes packets. A real device ignores it.
    pub schedule: Schedule,
    /// Whether each packet takes a signal.
    pub profiling: bool,
    /// The seed of [`Schedule::Random`].
    pub seed: u64,
}

/// The pool and batch are the HIP runtime's own defaults.
impl Default for Axes {
    fn default() -> Self {
        Self {
            device: DeviceKind::default(),
            policy: Policy::default(),
            pool: 64,
            batch: 256,
            packets: 1000,
            launches: 1,
            schedule: Schedule::default(),
            profiling: true,
            seed: 0,
        }
    }
}

/// A value that no device is asked to run.
#[derive(Debug, thiserror::Error)]
pub enum BadSetting {
    /// An unknown device, policy or schedule.
    #[error(transparent)]
    Name(#[from] UnknownName),
    /// A number that is zero or past its limit.
    #[error("{axis} is {value}; choose from 1 to {most}")]
    Range {
        /// The axis.
        axis: &'static str,
        /// What was asked for.
        value: u64,
        /// The limit.
        most: u32,
    },
}

/// [`Axes`] that are within the limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Axes")]
pub struct Settings(Axes);

impl Settings {
    /// Checks `axes` against the limits.
    pub fn new(axes: Axes) -> Result<Self, BadSetting> {
        let settings = Self(axes);
        let ranges = [
            ("pool", axes.pool.into(), MAX_POOL),
            ("batch", axes.batch.into(), MAX_BATCH),
            ("packets", axes.packets.into(), MAX_PACKETS),
            ("launches", axes.launches.into(), MAX_LAUNCHES),
            ("packets times launches", settings.total_packets(), MAX_PACKETS),
        ];
        match ranges.into_iter().find(|&(_, value, most)| !(1..=most.into()).contains(&value)) {
            Some((axis, value, most)) => Err(BadSetting::Range { axis, value, most }),
            None => Ok(settings),
        }
    }

    /// Reads the GPU axes of `key`. Those that it lacks take their defaults.
    pub fn from_key(key: &Key) -> Result<Self, BadSetting> {
        fn named<T: FromStr + Default>(name: &Option<String>) -> Result<T, T::Err> {
            name.as_deref().map_or_else(|| Ok(T::default()), str::parse)
        }
        let default = Axes::default();
        Self::new(Axes {
            device: named(&key.device)?,
            policy: named(&key.policy)?,
            pool: key.pool.unwrap_or(default.pool),
            batch: key.batch.unwrap_or(default.batch),
            packets: key.packets.unwrap_or(default.packets),
            launches: key.launches.unwrap_or(default.launches),
            schedule: named(&key.schedule)?,
            profiling: key.profiling.unwrap_or(default.profiling),
            seed: default.seed,
        })
    }

    /// `key` with its GPU axes set. Only the model has a schedule.
    pub fn to_key(&self, key: Key) -> Key {
        Key {
            device: Some(self.device.to_string()),
            policy: Some(self.policy.to_string()),
            pool: Some(self.pool),
            batch: Some(self.batch),
            packets: Some(self.packets),
            launches: Some(self.launches),
            schedule: (self.device == DeviceKind::Model).then(|| self.schedule.to_string()),
            profiling: Some(self.profiling),
            ..key
        }
    }

    /// The packets, and so the records, of all launches.
    pub fn total_packets(&self) -> u64 {
        u64::from(self.packets) * u64::from(self.launches)
    }

    /// Whether a deadlock here is the failure that the policy exists to show. Without signals, or
    /// with each packet published before the next is written, nothing may deadlock.
    pub fn hang_is_expected(&self) -> bool {
        self.policy.deadlocks() && self.profiling && self.batch > 1
    }

    /// An upper estimate of one submitter's host memory, whatever the device's speed.
    pub fn most_bytes(&self) -> u64 {
        let armed = if self.profiling { self.total_packets() } else { 0 };
        let signals = u64::from(self.pool.max(self.batch)) + armed;
        let runtime_objects = match self.device {
            DeviceKind::Model => 0,
            // The graphs hold fewer than five batches between them.
            _ => signals + 5 * u64::from(self.batch),
        };
        BASE_BYTES
            + signals * SIGNAL_BYTES
            + u64::from(self.launches) * LAUNCH_BYTES
            + runtime_objects * RUNTIME_OBJECT_BYTES
    }
}

impl TryFrom<Axes> for Settings {
    type Error = BadSetting;

    fn try_from(axes: Axes) -> Result<Self, BadSetting> {
        Self::new(axes)
    }
}

impl Deref for Settings {
    type Target = Axes;

    fn deref(&self) -> &Axes {
        &self.0
    }
}
