//! Why a cell has no figures.

use serde::{Deserialize, Serialize};
use tidbench_child::Failure;
use tidbench_results::{Cell, Origin, Status};
use tidstore::Refusal;

/// Any outcome but `ok`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{status}: {detail}")]
pub struct Fault {
    /// The cell's status.
    pub status: Status,
    /// The reason, in words.
    pub detail: String,
    /// The cell's settings exist to show this.
    pub expected: bool,
}

impl Fault {
    #[cold]
    pub(crate) fn new(status: Status, detail: impl ToString) -> Self {
        Self { status, detail: detail.to_string(), expected: false }
    }

    #[cold]
    pub(crate) fn wrong(detail: impl ToString) -> Self {
        Self::new(Status::Wrong, detail)
    }

    #[cold]
    pub(crate) fn missing(id: tidstore::Id) -> Self {
        Self::wrong(format_args!("id {id} was created but is not found"))
    }

    /// For a cell that does not apply to its subject.
    pub(crate) fn skipped(detail: impl ToString) -> Self {
        Self::new(Status::Unsupported, detail)
    }

    /// For a cell that applies, but that the machine or the harness could not measure.
    pub(crate) fn unjudged(detail: impl ToString) -> Self {
        Self::new(Status::Unjudged, detail)
    }

    /// For a thread that the system would not start.
    pub(crate) fn no_thread(error: impl std::fmt::Display) -> Self {
        let limits = tidbench_child::thread_limits();
        Self::unjudged(format_args!("cannot start a thread: {error}; raise {limits}"))
    }

    /// `Ok` if a count or sum is what the workload knows it must be.
    pub(crate) fn unless_equal(what: &str, found: u64, expected: u64) -> Result<(), Self> {
        if found == expected {
            Ok(())
        } else {
            Err(Self::wrong(format_args!("{what} is {found}, not {expected}")))
        }
    }

    /// `None` for an interrupt, which says nothing about the cell.
    pub(crate) fn of_child(failure: Failure) -> Option<Self> {
        match failure {
            Failure::Crashed(why) => Some(Self::new(Status::Crashed, why)),
            Failure::Hung(why) => Some(Self::new(Status::Hung, why)),
            Failure::OutOfMemory(why) | Failure::Machine(why) => {
                Some(Self::unjudged(format_args!("it {why}")))
            }
            Failure::Interrupted => None,
        }
    }

    /// Makes this the outcome of `cell`, whose figures then mean nothing.
    pub fn mark(self, cell: &mut Cell) {
        cell.expected =
            self.status.is_failure() && (self.expected || cell.origin == Origin::Specimen);
        cell.status = self.status;
        cell.detail = Some(self.detail);
        cell.metrics.clear();
    }
}

impl From<Refusal> for Fault {
    #[cold]
    fn from(refusal: Refusal) -> Self {
        Self::new(Status::Refused, refusal)
    }
}
