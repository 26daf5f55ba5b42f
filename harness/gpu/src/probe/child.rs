//! The child's side of the probes.

use super::heap::calls::{self, WhichHeap};
use super::heap::interface::Heap;
use crate::vendor::{Graph, Identity, Stream};
use crate::{Counters, DeviceKind, Error, Gpu, Settings, Submitter};
use serde::{Deserialize, Serialize};
use std::io;
use tidbench_child::doing;

#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    Identity(DeviceKind),
    Replay(Settings),
    /// Asked apart from [`Self::Allocate`], so that its answer survives a fault there.
    Limit(WhichHeap, Option<u64>),
    Allocate {
        block: u32,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Identity(Identity),
    Replay(Option<Counters>),
    Limit(calls::Limit),
    Allocate(calls::Allocation),
}

/// Answers the probes' questions. Call it in the process that their [`tidbench_child::Launcher`] starts.
pub fn serve() -> io::Result<()> {
    let mut heap: Option<Box<dyn Heap>> = None;
    tidbench_child::serve(|question| -> Result<Answer, Error> {
        doing(format_args!("opening the device"));
        Ok(match question {
            Question::Identity(device) => Answer::Identity(Gpu::open(device)?.identity()),
            Question::Replay(settings) => Answer::Replay(replay(settings)?),
            Question::Limit(which, bytes) => {
                Answer::Limit(calls::limit(heap.insert(which.open()?).as_mut(), bytes)?)
            }
            Question::Allocate { block } => {
                let heap = heap.as_mut().expect("the parent asks about the limit first");
                Answer::Allocate(calls::exhaust(heap.as_mut(), block.into())?)
            }
        })
    })
}

/// One case of the replay probe. Only the model's ring can be seen, so only it gives counters.
fn replay(settings: Settings) -> Result<Option<Counters>, Error> {
    let gpu = Gpu::open(settings.device)?;
    let Some(runtime) = gpu.runtime else {
        let (mut submitter, mut in_order) = (Submitter::new(&gpu, settings, 0)?, 0);
        submitter.run(|record| in_order += u64::from(record.packet == in_order + 1))?;
        if in_order != settings.total_packets() {
            return Err(Error::Wrong(format!("packet {} gave no record", in_order + 1)));
        }
        return Ok(Some(submitter.counters()));
    };
    doing(format_args!("building a graph of {} kernels", settings.packets));
    let mut stream = Stream::new(runtime)?;
    let mut graph = Graph::new(&stream, settings.packets.into(), false)?;
    for replay in 1..=settings.launches {
        doing(format_args!("launching replay {replay}"));
        graph.launch(&mut stream, [])?;
    }
    doing(format_args!("waiting for the replays"));
    stream.verify().map(|()| None)
}
