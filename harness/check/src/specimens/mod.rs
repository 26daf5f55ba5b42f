//! **Faulty on purpose.** Small models of designs that profilers have shipped, each with its one flaw,
//! to show that `check` finds it. They abort, hang and use freed memory: run them only in a child.

mod aborting_array;
mod colliding_ids;
mod moving_directory;
mod racy_vector;
mod slots;

pub use colliding_ids::{CollidingIds, INTERNAL_THREAD};

use crate::candidate::Candidate;
use tidbench_results::Origin::Specimen;
use tidstore::subject::Plain;

/// `aborting-array`: a fixed array that aborts at its limit.
pub type AbortingArray = Plain<aborting_array::Array>;
/// `racy-vector`: a vector that frees its old buffer under readers and writers.
pub type RacyVector = Plain<racy_vector::Vector>;
/// `moving-directory`: a chunk list whose directory is reallocated under readers.
pub type MovingDirectory = Plain<moving_directory::ChunkList>;

/// All four, ready to check.
pub fn candidates() -> Vec<Candidate> {
    vec![
        Candidate::new(AbortingArray::default(), Specimen),
        Candidate::new(RacyVector::default(), Specimen),
        Candidate::new(MovingDirectory::default(), Specimen),
        Candidate::new(CollidingIds, Specimen),
    ]
}
