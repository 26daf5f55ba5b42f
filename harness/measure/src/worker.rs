//! The child's side of measuring.

use crate::{
    Bench, Contender, Executed, Fault, Job, Listing, Plan, Sample, Selection, Solo, bench,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tidbench_gpu::{DeviceKind, Gpu};
use tidbench_results::{Build, names};

/// What a worker can be asked. Different builds exchange it in the gate, so variants are only ever added.
#[derive(Serialize, Deserialize)]
pub(crate) enum Question {
    Build,
    Listings,
    Plan(Box<Selection>),
    GpuName(DeviceKind),
    Exact(Box<Job>),
    Start(Box<Job>, Duration),
    Sample(Duration),
    Latency,
    Stall,
    RunOnce(Box<Job>),
    Executed(Box<Job>),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Build(Build),
    Listings(Vec<Listing>),
    Plan(Plan),
    Name(String),
    Figures(bench::Figures),
    Started,
    Sample(Sample),
    Number(u64),
    Executed(Option<Executed>),
}

/// Answers a parent's [`crate::Workers`] until it hangs up. `contenders` is called for each question
/// that needs them, so that a plug-in that fails to load is an answer.
pub fn serve(
    build: &Build,
    contenders: impl Fn() -> Result<Vec<Contender>, String>,
) -> std::io::Result<()> {
    // A panic on one worker would leave the others waiting for it, which would look like a hang.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    let contenders = || contenders().map_err(Fault::skipped);
    let listings = || contenders().map(|all| Vec::from_iter(all.iter().map(Contender::listing)));
    let contender = |job: &Job| {
        names::find("strategy", &job.key.strategy, contenders()?, |c| c.listing().name)
            .map_err(Fault::skipped)
    };
    let mut started = None::<Bench>;
    tidbench_child::serve(|question| -> Result<Answer, Fault> {
        let running = started.as_mut().ok_or_else(|| Fault::skipped("no cell was started"));
        Ok(match question {
            Question::Build => Answer::Build(build.clone()),
            Question::Listings => Answer::Listings(listings()?),
            Question::Plan(selection) => {
                Answer::Plan(selection.plan(&listings()?).map_err(Fault::skipped)?)
            }
            Question::GpuName(device) => {
                Answer::Name(Gpu::open(device).map_err(Fault::skipped)?.name())
            }
            Question::Exact(job) => Answer::Figures(bench::exact(&contender(&job)?, &job)?),
            Question::Start(job, length) => {
                shift_heap();
                started = Some(Bench::new(&contender(&job)?, &job, length)?);
                Answer::Started
            }
            Question::Sample(length) => Answer::Sample(running?.sample(length)?),
            Question::Latency => Answer::Figures(running?.latency()?),
            Question::Stall => Answer::Number(running?.stall()?),
            Question::RunOnce(job) => Answer::Number(Solo(&contender(&job)?, &job).run()?),
            Question::Executed(job) => Answer::Executed(Solo(&contender(&job)?, &job).executed()?),
        })
    })
}

/// Address randomisation moves whole pages. Where buffers lie within a page would still follow from
/// such things as the length of the program's path, and give one build a lasting edge over another.
fn shift_heap() {
    const PAGE: usize = 4096;
    std::mem::forget(std::hint::black_box(Vec::<u8>::with_capacity(
        PAGE + fastrand::usize(..PAGE),
    )));
}
