//! How the program ends.

use crate::terminal::say;
use std::fmt::Display;
use std::process::ExitCode;
use tidbench_measure::Stop;
use tidbench_report::BadFolder;
use tidbench_results::Status;

pub(crate) const HELP: &str = "Exit status: 0 fine; 1 a fault or regression was found; 2 bad usage or input; 3 something that was asked for was not judged.";

/// Why a command does not exit with 0.
pub(crate) enum Exit {
    /// The output has said what.
    Failed,
    BadInput(String),
    Unjudged(String),
    Interrupted,
}

pub(crate) type CommandResult<T = ()> = Result<T, Exit>;

impl Exit {
    pub(crate) fn bad_input(why: impl Display) -> Self {
        Self::BadInput(why.to_string())
    }

    pub(crate) fn unjudged(why: impl Display) -> Self {
        Self::Unjudged(why.to_string())
    }

    /// A worker's failure as `kind`, unless the machine or an interrupt was the cause.
    pub(crate) fn of_worker(stop: Stop, kind: impl FnOnce(String) -> Self) -> Self {
        match stop {
            Stop::Fault(fault) if fault.status == Status::Unjudged => Self::Unjudged(fault.detail),
            Stop::Fault(fault) => kind(fault.detail),
            Stop::Interrupted => Self::Interrupted,
        }
    }
}

impl From<BadFolder> for Exit {
    fn from(error: BadFolder) -> Self {
        Self::bad_input(error)
    }
}

pub(crate) fn conclude(outcome: CommandResult) -> ExitCode {
    /// What a shell reports for Ctrl-C.
    const INTERRUPTED: u8 = 130;
    let (status, message) = match outcome {
        Ok(()) => (0, None),
        Err(Exit::Failed) => (1, None),
        Err(Exit::BadInput(why)) => (2, Some(why)),
        Err(Exit::Unjudged(why)) => (3, Some(why)),
        Err(Exit::Interrupted) => (INTERRUPTED, Some("interrupted".into())),
    };
    if let Some(message) = message {
        say(format_args!("error: {message}"));
    }
    status.into()
}
