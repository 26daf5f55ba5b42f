//! The ways in which a hazard can end, other than with a pass.

use serde::{Deserialize, Serialize};
use std::time::Duration;
use std::{fmt, io};

/// The end of every message about a new thread that found an earlier one's value. Several hazards
/// meet that fault, and are told to have one cause by these words.
pub(crate) const WHICH_HAD_EXITED: &str = "which had exited";

/// Why a table did not pass a hazard. The first three are faults, even if it asks about a property.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Finding {
    Wrong(String),
    Crashed(String),
    Hung(String),
    /// The table lacks the property that the hazard asks about.
    Lacks(String),
    /// The hazard does not apply to this table.
    Unsupported(String),
    /// The hazard applies, but could not be carried out.
    Unjudged(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Finding>;

/// More about a finding than fits in a sentence.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Explanation {
    /// An interleaving, a backtrace or a sanitizer's report.
    pub(crate) text: String,
    /// Words that other findings with the same cause will have too.
    pub(crate) cause: Option<String>,
}

impl Finding {
    pub(crate) fn refuses_everything() -> Self {
        Self::Unjudged("the table refused every id".into())
    }

    pub(crate) fn out_of_time(cap: Duration) -> Self {
        Self::Unjudged(format!(
            "the table was still at work after {cap:?}, the most that a hazard gets"
        ))
    }

    /// Adds the circumstances in which the table failed.
    pub(crate) fn when(mut self, circumstances: impl fmt::Display) -> Self {
        if let Self::Wrong(what) | Self::Crashed(what) | Self::Hung(what) | Self::Lacks(what) =
            &mut self
        {
            *what = match what.split_once("; it said: ") {
                Some((how, said)) => format!("{how}, {circumstances}; it said: {said}"),
                None => format!("{what}, {circumstances}"),
            };
        }
        self
    }

    /// For a use that `tidbench.h` does not provide for, such as a call from a signal handler. If that
    /// goes wrong, the table only lacks a property.
    pub(crate) fn outside_the_contract(self) -> Self {
        match self {
            Self::Wrong(what) | Self::Crashed(what) | Self::Hung(what) => Self::Lacks(what),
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
