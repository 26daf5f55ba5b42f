//! Why a selection cannot be run.

use tidbench_results::axis::BadValue;
use tidbench_results::{file, names};

/// The most cells in one run.
pub(super) const MAX_CELLS: usize = 200_000;

/// Why a selection cannot be run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadSelection {
    #[error(transparent)]
    Name(#[from] names::UnknownName),
    #[error(transparent)]
    Value(#[from] BadValue),
    #[error("that selects more than {MAX_CELLS} cells; name fewer values")]
    TooManyCells,
    #[error("{0} has no [[grid]] table; add one for each set of cells")]
    NoGrid(String),
    #[error("{0} is not a suite: {1}")]
    Suite(String, toml::de::Error),
    #[error("in {0}: {1}")]
    InSuite(String, Box<BadSelection>),
    #[error(transparent)]
    File(#[from] file::Error),
    #[error(transparent)]
    Trace(#[from] tidbench_trace::LoadError),
}
