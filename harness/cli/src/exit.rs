//! How the program ends.

use std::fmt::Display;
use std::process::ExitCode;
use tidbench_measure::Stop;

pub(crate) const HELP: &str = "Exit status: 0 fine; 1 a fault or regression was found; 2 bad usage or input; 3 could not measure.";

/// Why a command does not exit with 0.
pub(crate) enum Exit {
    /// The output has said what.
    Found,
    BadInput(String),
    CannotMeasure(String),
    Interrupted,
}

pub(crate) type Outcome<T = ()> = Result<T, Exit>;

impl Exit {
    pub(crate) fn bad_input(why: impl Display) -> Self {
        Self::BadInput(why.to_string())
    }

    pub(crate) fn cannot_measure(why: impl Display) -> Self {
        Self::CannotMeasure(why.to_string())
    }

    /// A worker's failure as `kind`, unless it was interrupted.
    pub(crate) fn of_worker(stop: Stop, kind: impl FnOnce(String) -> Self) -> Self {
        match stop {
            Stop::Fault(fault) => kind(fault.detail),
            Stop::Interrupted => Self::Interrupted,
        }
    }
}

pub(crate) fn conclude(outcome: Outcome) -> ExitCode {
    /// What a shell reports for Ctrl-C.
    const INTERRUPTED: u8 = 130;
    let (status, message) = match outcome {
        Ok(()) => (0, None),
        Err(Exit::Found) => (1, None),
        Err(Exit::BadInput(why)) => (2, Some(why)),
        Err(Exit::CannotMeasure(why)) => (3, Some(why)),
        Err(Exit::Interrupted) => (INTERRUPTED, Some("interrupted".into())),
    };
    if let Some(message) = message {
        // Messages quote users' files and names, which must not be able to drive the terminal.
        eprintln!(
            "error: {}",
            message.trim_end().replace(|c: char| c.is_control() && c != '\n', " ")
        );
    }
    status.into()
}
