//! The ways in which a hazard can end, other than with a pass.

use serde::{Deserialize, Serialize};
use std::{fmt, io};

/// Why a table did not pass a hazard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// It gave a wrong answer. That is a fault, even if the hazard asks about a property.
    Wrong(String),
    /// It lacks the property that the hazard asks about.
    Lacks(String),
    /// The hazard does not apply to this table.
    Unsupported(String),
    /// The hazard applies, but could not be carried out.
    Unjudged(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Finding>;

impl Finding {
    /// Adds the circumstances of a wrong answer.
    pub(crate) fn when(self, circumstances: impl fmt::Display) -> Self {
        match self {
            Self::Wrong(what) => Self::Wrong(format!("{what}, {circumstances}")),
            Self::Lacks(what) => Self::Lacks(format!("{what}, {circumstances}")),
            other => other,
        }
    }

    /// For a call that `tidbench.h` does not provide for, such as one from a signal handler. If that
    /// goes wrong, the table only lacks a property.
    pub(crate) fn outside_the_contract(self) -> Self {
        match self {
            Self::Wrong(what) => Self::Lacks(what),
            other => other,
        }
    }
}

impl From<io::Error> for Finding {
    fn from(error: io::Error) -> Self {
        Self::Unjudged(match error.kind() {
            io::ErrorKind::WouldBlock => format!(
                "the system would not start another thread or process; raise {}",
                tidbench_child::thread_limits()
            ),
            _ => format!("the system refused what this hazard needs: {error}"),
        })
    }
}

/// Returns [`Finding::Wrong`] with the message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::finding::Finding::Wrong(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Returns [`Finding::Lacks`] with the message unless the condition holds.
macro_rules! ensure_property {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::finding::Finding::Lacks(format!($($message)+)));
        }
    };
}
pub(crate) use ensure_property;

/// Ends the hazard as [`Finding::Unsupported`] unless it `applies`.
pub(crate) fn needs(applies: bool, otherwise: &str) -> Outcome {
    if applies { Ok(()) } else { Err(Finding::Unsupported(otherwise.into())) }
}
