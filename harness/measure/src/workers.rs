//! The parent's side of measuring.

use crate::bench::Figures;
use crate::worker::Question;
use crate::{Executed, Fault, Job, Jobs, Listing, Plan, Sample, Selection, host};
use serde::de::DeserializeOwned;
use std::time::Duration;
use tidbench_child::{Child, Launcher, Limits};
use tidbench_gpu::DeviceKind;
use tidbench_results::{Build, Cell, Key, Metric, Origin, Status};

/// No progress for this long is a hang. Starting a GPU driver and dropping 2^24 values show none.
const STALL: Duration = Duration::from_secs(20);
/// The same for a small table on the CPU.
const SHORT_STALL: Duration = Duration::from_secs(5);
const SMALL_TABLE: u32 = 1 << 17;

/// Why a worker gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// The cell's outcome.
    #[error("{}", .0.detail)]
    Fault(#[from] Fault),
    /// The user asked us to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A program whose processes call [`crate::serve`].
#[derive(Clone, Debug)]
pub struct Workers(pub Launcher);

/// One worker process.
pub struct Sampler {
    child: Child,
    length: Duration,
}

fn ask<A: DeserializeOwned>(child: &mut Child, question: Question) -> Result<A, Stop> {
    match child.ask::<Result<A, Fault>>(&question) {
        Ok(answer) => Ok(answer?),
        Err(failure) => Err(Fault::of_child(failure).map_or(Stop::Interrupted, Stop::Fault)),
    }
}

impl Workers {
    fn spawn(&self, job: Option<&Job>) -> Result<Child, Fault> {
        let is_small =
            |key: &Key| key.ids <= Some(SMALL_TABLE) && (key.device.is_none() || key.is_modelled());
        let stall = if job.is_some_and(|job| is_small(&job.key)) { SHORT_STALL } else { STALL };
        let limits = Limits { stall, memory: job.map_or(u64::MAX, |job| job.memory) };
        self.0
            .spawn(limits)
            .map_err(|e| Fault::unjudged(format_args!("cannot start a process: {e}")))
    }

    /// How the program was built.
    pub fn build(&self) -> Result<Build, Stop> {
        ask(&mut self.spawn(None)?, Question::Build)
    }

    /// What it can measure. This loads its plug-ins.
    pub fn listings(&self) -> Result<Vec<Listing>, Stop> {
        ask(&mut self.spawn(None)?, Question::Listings)
    }

    /// The cells that it makes of `selection`, with its own suites and defaults.
    pub fn plan(&self, selection: &Selection) -> Result<Plan, Stop> {
        ask(&mut self.spawn(None)?, Question::Plan(Box::new(selection.clone())))
    }

    /// The name of the device, or why there is none.
    pub fn gpu_name(&self, device: DeviceKind) -> Result<String, Stop> {
        ask(&mut self.spawn(None)?, Question::GpuName(device))
    }

    /// The cell with its status and exact figures, from a fresh process. `None` if interrupted.
    pub fn exact(&self, jobs: &mut Jobs, key: &Key, origin: Origin) -> Option<Cell> {
        let mut cell = Cell::new(key.clone(), origin, Status::Ok);
        cell.oversubscribed = key.threads.is_some_and(|threads| !host::has_cores_for(threads));
        let mut figures = || -> Result<Figures, Stop> {
            let job = jobs.job(key)?;
            ask(&mut self.spawn(Some(&job))?, Question::Exact(Box::new(job)))
        };
        match figures() {
            Ok(figures) => cell
                .metrics
                .extend(figures.into_iter().map(|(name, value)| (name, Metric::exact(value)))),
            Err(Stop::Fault(fault)) => fault.mark(&mut cell),
            Err(Stop::Interrupted) => return None,
        }
        Some(cell)
    }

    /// Runs one round of a one-thread job in a fresh process, and returns its number of operations.
    pub fn run_once(&self, job: &Job) -> Result<u64, Stop> {
        ask(&mut self.spawn(None)?, Question::RunOnce(Box::new(job.clone())))
    }

    /// The instructions that such a round executes, where the processor can list them.
    pub fn executed(&self, job: &Job) -> Result<Option<Executed>, Stop> {
        ask(&mut self.spawn(Some(job))?, Question::Executed(Box::new(job.clone())))
    }

    /// A fresh process, warmed up for samples of about `length`.
    pub fn start(&self, job: &Job, length: Duration) -> Result<Sampler, Stop> {
        let mut child = self.spawn(Some(job))?;
        ask::<()>(&mut child, Question::Start(Box::new(job.clone()), length))?;
        Ok(Sampler { child, length })
    }
}

impl Sampler {
    /// Times the job once more.
    pub fn sample(&mut self) -> Result<Sample, Stop> {
        ask(&mut self.child, Question::Sample(self.length))
    }

    /// The nanoseconds of the longest operation that recurs from pass to pass.
    pub fn stall(&mut self) -> Result<u64, Stop> {
        ask(&mut self.child, Question::Stall)
    }

    pub(crate) fn latency(&mut self) -> Result<Figures, Stop> {
        ask(&mut self.child, Question::Latency)
    }
}
