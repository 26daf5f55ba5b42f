//! The error of every call that creates a value.

use crate::Id;

/// Why a table did not create a value. The table stays usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The id is beyond what the strategy stores.
    #[error("id {id} is past the largest id, {max}")]
    PastLimit {
        /// The refused id.
        id: Id,
        /// The largest id that is accepted.
        max: Id,
    },
    /// The system gave no memory.
    #[error("out of memory")]
    OutOfMemory,
    /// A table that gives no reasons said no.
    #[error("the table declined id {0}")]
    Declined(Id),
}

impl From<tidstore_base::OutOfMemory> for Refusal {
    #[inline]
    fn from(_: tidstore_base::OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}
