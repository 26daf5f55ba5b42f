//! The parent's side of the probes: asking a child, and what comes of it.

use super::child::Question;
use crate::vendor::Identity;
use crate::{DeviceKind, Error};
use serde::de::DeserializeOwned;
use std::io;
use std::time::Duration;
use tidbench_child::{Child, Failure, Launcher, Limits};
use tidbench_results::{Cell, Status};

/// Limits for a probe's children. Starting a driver shows no progress, and can take seconds.
pub const LIMITS: Limits = Limits { stall: Duration::from_secs(20), memory: 8 << 30 };

/// What a probe found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The device's name, with the versions of its runtime and driver.
    pub gpu: String,
    /// A cell for each case that finished.
    pub cells: Vec<Cell>,
    /// The conclusions, in words.
    pub notes: Vec<String>,
    /// Ctrl-C cut the probe short.
    pub interrupted: bool,
}

/// Why a probe could not measure.
#[derive(Debug, thiserror::Error)]
pub enum CannotProbe {
    /// Always [`Error::NoDevice`].
    #[error(transparent)]
    Device(#[from] Error),
    /// The system would not start a child.
    #[error("could not start a child process: {0}")]
    Spawn(#[from] io::Error),
}

/// Why a case ended early.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error(transparent)]
    Child(Failure),
    #[error(transparent)]
    Device(Error),
}

impl Stop {
    pub(super) fn is_interrupt(&self) -> bool {
        matches!(self, Self::Child(Failure::Interrupted))
    }

    pub(super) fn status(&self) -> Status {
        match self {
            Self::Child(Failure::Hung(_)) => Status::Hung,
            Self::Child(Failure::Machine(_)) => Status::Unjudged,
            Self::Child(_) => Status::Crashed,
            Self::Device(error) => error.status(),
        }
    }
}

pub(super) fn ask<A: DeserializeOwned>(child: &mut Child, question: Question) -> Result<A, Stop> {
    child.ask::<Result<A, Error>>(&question).map_err(Stop::Child)?.map_err(Stop::Device)
}

/// Empty findings that name the device, and what is known of it. Even opening the device is left to a
/// child, in case that hangs.
pub(super) fn begin(
    launcher: &Launcher,
    device: DeviceKind,
    limits: Limits,
) -> Result<(Findings, Identity), CannotProbe> {
    match ask::<Identity>(&mut launcher.spawn(limits)?, Question::Identity(device)) {
        Ok(identity) => {
            Ok((Findings { gpu: identity.to_string(), ..Findings::default() }, identity))
        }
        Err(stop) if stop.is_interrupt() => {
            Ok((Findings { interrupted: true, ..Findings::default() }, Identity::default()))
        }
        Err(Stop::Device(error)) => Err(error.into()),
        Err(stop) => Err(Error::NoDevice { device, why: format!("its runtime {stop}") }.into()),
    }
}
