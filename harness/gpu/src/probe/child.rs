//! The child's side of the probes.

use super::heap::subject::{self, Heap, Subject};
use super::replay;
use crate::{DeviceKind, Error, Gpu, Settings};
use serde::{Deserialize, Serialize};
use std::io;
use tidbench_child::doing;

#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    Name(DeviceKind),
    Replay(Settings),
    /// Asked apart from [`Self::Allocate`], so that its answer survives a fault there.
    Limit(Subject, Option<u64>),
    Allocate {
        block: u32,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Name(String),
    Replay(Option<crate::Counters>),
    Limit(subject::Limit),
    Allocate(subject::Allocation),
}

/// Answers the probes' questions. Call it in the process that their [`tidbench_child::Launcher`] starts.
pub fn serve() -> io::Result<()> {
    let mut heap: Option<Box<dyn Heap>> = None;
    tidbench_child::serve(|question| -> Result<Answer, Error> {
        doing(format_args!("opening the device"));
        Ok(match question {
            Question::Name(device) => Answer::Name(Gpu::open(device)?.name().into()),
            Question::Replay(settings) => Answer::Replay(replay::run(settings)?),
            Question::Limit(subject, bytes) => {
                Answer::Limit(subject::limit(heap.insert(subject.open()?).as_mut(), bytes)?)
            }
            Question::Allocate { block } => {
                let heap = heap.as_mut().expect("the parent asks about the limit first");
                Answer::Allocate(subject::exhaust(heap.as_mut(), block.into())?)
            }
        })
    })
}
