//! What an axis is. The axes themselves are declared in [`crate::key`].

use crate::names::{self, UnknownName};
use crate::numbers::{self, BadNumber};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The word for as many threads as the machine has cores.
pub const CORES: &str = "cores";
/// A range is a list of cells to run, so it is kept to a length that could be run.
const LONGEST_RANGE: u64 = 10_000;

/// A cell's place on one axis.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[allow(missing_docs, reason = "each is named for the domain that has it")]
pub enum AxisValue {
    Number(u32),
    Switch(bool),
    Name(String),
}

impl fmt::Display for AxisValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Switch(on) => f.write_str(if *on { "on" } else { "off" }),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// The values that an axis can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// A number from 1 to this.
    UpTo(u32),
    /// The same, or [`CORES`].
    CoresOrUpTo(u32),
    /// One of these numbers.
    OneOf(&'static [u32]),
    /// On or off.
    Switch,
    /// A name. The crate that gives the names their meaning lists them.
    Name,
    /// Whatever a probe sweeps by itself. It has no flag.
    Swept,
}

/// Text that is no value of its axis.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadValue {
    #[error(transparent)]
    Name(#[from] UnknownName),
    #[error("{0}: {1}")]
    Number(&'static str, BadNumber),
    #[error("{axis} is {value}; choose from 1 to {most}")]
    Range { axis: &'static str, value: u64, most: u32 },
    #[error("{0}: a range may hold at most {LONGEST_RANGE} values; name fewer values")]
    LongRange(&'static str),
}

/// One direction in which cells differ. `K` is the key that holds a cell's place on it.
#[derive(Debug)]
pub struct Axis<K> {
    /// The name in results and in cells' names. Flags and suites spell it with hyphens.
    pub name: &'static str,
    /// The line that `--help` shows.
    pub help: &'static str,
    /// The values that it can take.
    pub domain: Domain,
    /// What a cell that lacks the axis has, as a user would type it.
    pub default: Option<&'static str>,
    /// Whether a key states the default too. For a new axis it does not, so that the cells which existed
    /// before keep their names, and with them their baselines, rules and histories.
    pub states_default: bool,
    /// Reads the value that a key states.
    pub get: fn(&K) -> Option<AxisValue>,
    /// Writes or removes it.
    pub set: fn(&mut K, Option<AxisValue>),
}

impl<K> Axis<K> {
    /// The name as a flag and in suites.
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    /// The values that `text` stands for: one, or those in a range.
    pub fn parse(&self, text: &str) -> Result<Vec<AxisValue>, BadValue> {
        const SWITCH: [&str; 12] =
            ["on", "off", "true", "false", "yes", "no", "1", "0", "y", "n", "t", "f"];
        let range = || numbers::range(text).map_err(|e| BadValue::Number(self.name, e));
        Ok(match self.domain {
            Domain::CoresOrUpTo(_) if text == CORES => vec![AxisValue::Name(text.into())],
            Domain::Name | Domain::Swept => vec![AxisValue::Name(text.into())],
            Domain::Switch => {
                let words = SWITCH.iter().zip([true, false].into_iter().cycle());
                vec![AxisValue::Switch(
                    names::find(self.name, &text.to_lowercase(), words, |w| *w.0)?.1,
                )]
            }
            Domain::OneOf(all) => {
                vec![AxisValue::Number(*names::find(self.name, text, all, |n| n.to_string())?)]
            }
            Domain::UpTo(most) | Domain::CoresOrUpTo(most) => {
                let (first, last) = range()?.into_inner();
                within(self.name, first, most).and(within(self.name, last, most))?;
                if last - first >= LONGEST_RANGE {
                    return Err(BadValue::LongRange(self.name));
                }
                (first as u32..=last as u32).map(AxisValue::Number).collect()
            }
        })
    }

    /// The value that `key` states, or else the default.
    pub fn of(&self, key: &K) -> Option<AxisValue> {
        (self.get)(key).or_else(|| self.default_value())
    }

    /// The same, for an axis of numbers.
    pub fn number(&self, key: &K) -> Option<u32> {
        self.of(key).and_then(FieldType::from_value)
    }

    /// Puts `key` at `value`, in the one way that keys are written.
    pub fn place(&self, key: &mut K, value: Option<AxisValue>) {
        (self.set)(
            key,
            value.filter(|v| self.states_default || Some(v) != self.default_value().as_ref()),
        );
    }

    /// The largest number on the axis.
    pub const fn most(&self) -> u32 {
        match self.domain {
            Domain::UpTo(most) | Domain::CoresOrUpTo(most) => most,
            _ => panic!("the axis has no limit"),
        }
    }

    fn default_value(&self) -> Option<AxisValue> {
        self.parse(self.default?).expect("a default lies on its axis").pop()
    }
}

/// An error unless `value` lies from 1 to `most`.
pub fn within(axis: &'static str, value: u64, most: u32) -> Result<(), BadValue> {
    (1..=most.into()).contains(&value).then_some(()).ok_or(BadValue::Range { axis, value, most })
}

/// A type that a key's field can have.
pub(crate) trait FieldType: Sized {
    fn into_value(self) -> AxisValue;
    fn from_value(value: AxisValue) -> Option<Self>;
}

macro_rules! field_types {
    ($($type:ty: $variant:ident),*) => {$(
        impl FieldType for $type {
            fn into_value(self) -> AxisValue {
                AxisValue::$variant(self)
            }

            fn from_value(value: AxisValue) -> Option<Self> {
                if let AxisValue::$variant(inner) = value { Some(inner) } else { None }
            }
        }
    )*};
}
field_types!(u32: Number, bool: Switch, String: Name);
