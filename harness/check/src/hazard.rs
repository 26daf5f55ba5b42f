//! What a hazard is, and how one can end.

use crate::probe::Probe;
use serde::{Deserialize, Serialize};
use tidbench_results::HazardKind;

/// One question about a table.
#[derive(Debug)]
pub struct Hazard {
    /// The name in commands and results.
    pub name: &'static str,
    /// Whether it looks for a fault or a property.
    pub kind: HazardKind,
    /// The fault or the property, in a line.
    pub about: &'static str,
    pub(crate) heap: Heap,
    pub(crate) run: Run,
}

/// Runs in the child, and says what the table came through.
type Run = fn(&Probe) -> Outcome<String>;

/// How `malloc` behaves during a hazard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Heap {
    Quarantined,
    Plain,
    Metered,
}

impl Hazard {
    pub(crate) const fn fault(name: &'static str, about: &'static str, run: Run) -> Self {
        Self { name, kind: HazardKind::Fault, about, heap: Heap::Quarantined, run }
    }

    pub(crate) const fn property(name: &'static str, about: &'static str, run: Run) -> Self {
        Self { kind: HazardKind::Property, ..Self::fault(name, about, run) }
    }

    pub(crate) const fn on(self, heap: Heap) -> Self {
        Self { heap, ..self }
    }
}

/// Why a table did not come through a hazard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// It has the fault, or lacks the property.
    Wrong(String),
    /// The question could not be put.
    NotProbed(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Finding>;

impl Finding {
    /// Adds the circumstances of a wrong answer.
    pub(crate) fn when(self, circumstances: impl std::fmt::Display) -> Self {
        match self {
            Self::Wrong(what) => Self::Wrong(format!("{what}, {circumstances}")),
            not_probed => not_probed,
        }
    }
}

impl From<std::io::Error> for Finding {
    fn from(error: std::io::Error) -> Self {
        Self::NotProbed(format!("the system refused what this hazard needs: {error}"))
    }
}

/// Returns [`Finding::Wrong`] with the message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::hazard::Finding::Wrong(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Ends a hazard that does not apply unless `applies`.
pub(crate) fn needs(applies: bool, otherwise: &str) -> Outcome {
    if applies { Ok(()) } else { Err(Finding::NotProbed(otherwise.into())) }
}
