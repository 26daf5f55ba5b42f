//! The ways in which GPU work ends early.

use crate::DeviceKind;
use serde::{Deserialize, Serialize};
use tidbench_results::Status;

/// A wait for a packet that only the waiter could publish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error(
    "deadlock: packet {waiter} needed a signal and waited for packet {awaited}, \
     which is in the same unpublished batch"
)]
pub struct Deadlock {
    /// The packet being written, counting from 1.
    pub waiter: u64,
    /// The first unpublished packet that it waited for.
    pub awaited: u64,
}

/// Why GPU work gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// The device, its driver or its compiler is missing, so nothing can be measured.
    #[error("no {device} device: {why}; use --device model to run without one")]
    NoDevice {
        /// What was asked for.
        device: DeviceKind,
        /// What is missing.
        why: String,
    },
    /// The model would have to guess.
    #[error("{0} is not known, so it is not modelled")]
    NotModelled(String),
    /// The machine would not start a thread.
    #[error("cannot start a thread: {0}")]
    NoThread(String),
    /// The ring deadlocked.
    #[error(transparent)]
    Deadlock(#[from] Deadlock),
    /// The kernels did not all run, once each and in order.
    #[error("{0}")]
    Wrong(String),
    /// The vendor's runtime gave an error, such as a GPU fault.
    #[error("{call} failed with {code}")]
    Runtime {
        /// The runtime's function.
        call: String,
        /// The error's name and number.
        code: String,
    },
}

impl Error {
    /// The status of a cell that ended this way.
    pub fn status(&self) -> Status {
        match self {
            Self::NoDevice { .. } | Self::NotModelled(_) => Status::Unsupported,
            Self::NoThread(_) => Status::Unjudged,
            Self::Deadlock(_) => Status::Hung,
            Self::Wrong(_) => Status::Wrong,
            Self::Runtime { .. } => Status::Crashed,
        }
    }
}
