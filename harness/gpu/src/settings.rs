//! One point on the GPU axes, checked against the limits.

use crate::axes::{DeviceKind, Policy, Schedule};
use serde::{Deserialize, Serialize};
use std::ops::Deref;
use tidbench_results::axis::{AxisValue, BadValue, within};
use tidbench_results::key::{
    self, BATCH, DEVICE, Key, LAUNCHES, PACKETS, POLICY, POOL, PROFILING, SCHEDULE,
};

/// The axes of a cell that runs on a GPU.
pub const AXES: &[&key::Axis] =
    &[DEVICE, POLICY, POOL, BATCH, PACKETS, LAUNCHES, SCHEDULE, PROFILING];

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

impl Default for Axes {
    fn default() -> Self {
        Self::from_key(&Key::default()).expect("the defaults lie on their axes")
    }
}

impl Axes {
    fn from_key(key: &Key) -> Result<Self, BadValue> {
        const DEFAULTED: &str = "every GPU axis has a default";
        let name = |axis: &key::Axis| axis.of(key).expect(DEFAULTED).to_string();
        let number = |axis: &key::Axis| axis.number(key).expect(DEFAULTED);
        Ok(Self {
            device: name(DEVICE).parse()?,
            policy: name(POLICY).parse()?,
            pool: number(POOL),
            batch: number(BATCH),
            packets: number(PACKETS),
            launches: number(LAUNCHES),
            schedule: name(SCHEDULE).parse()?,
            profiling: PROFILING.of(key) == Some(AxisValue::Switch(true)),
            seed: 0,
        })
    }
}

/// [`Axes`] that are within the limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Axes")]
pub struct Settings(Axes);

impl Settings {
    /// Checks `axes` against the limits.
    pub fn new(axes: Axes) -> Result<Self, BadValue> {
        let settings = Self(axes);
        let (pool, batch, packets, launches) = (axes.pool, axes.batch, axes.packets, axes.launches);
        for (axis, value) in
            [(POOL, pool), (BATCH, batch), (PACKETS, packets), (LAUNCHES, launches)]
        {
            within(axis.name, value.into(), axis.most())?;
        }
        within("packets times launches", settings.total_packets(), PACKETS.most())
            .map(|()| settings)
    }

    /// Reads the GPU axes of `key`. Those that it lacks take their defaults.
    pub fn from_key(key: &Key) -> Result<Self, BadValue> {
        Self::new(Axes::from_key(key)?)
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
    type Error = BadValue;

    fn try_from(axes: Axes) -> Result<Self, BadValue> {
        Self::new(axes)
    }
}

impl Deref for Settings {
    type Target = Axes;

    fn deref(&self) -> &Axes {
        &self.0
    }
}
