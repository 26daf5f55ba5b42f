//! A device heap, and what the child does to one.

use super::interface::{BUDGET, Heap};
use super::model::{Behaviour, ModelHeap};
use crate::vendor::{Runtime, Stream};
use crate::{DeviceKind, Error, Gpu};
use serde::{Deserialize, Serialize};
use tidbench_child::doing;

/// Few enough for a kernel to end well before a display driver's watchdog would stop it.
const BLOCKS_PER_KERNEL: u64 = 512;

/// Whose heap is probed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct WhichHeap {
    pub device: DeviceKind,
    /// What the model imitates.
    pub behaviour: Option<Behaviour>,
}

impl WhichHeap {
    pub(crate) fn open(self) -> Result<Box<dyn Heap>, Error> {
        Ok(match Gpu::open(self.device)?.runtime {
            Some(runtime) => Box::new(runtime),
            None => Box::new(ModelHeap::new(self.behaviour.expect("the model is given one"))),
        })
    }
}

impl Heap for &'static Runtime {
    fn set_limit(&mut self, bytes: u64) -> Result<(), Error> {
        self.set_heap_limit(bytes)
    }

    fn limit(&self) -> Result<u64, Error> {
        self.heap_limit()
    }

    fn allocate(&mut self, bytes: u64, blocks: u64) -> Result<u64, Error> {
        Stream::new(self)?.allocate(bytes, blocks)
    }
}

/// What setting the limit and reading it back gave.
#[derive(Serialize, Deserialize)]
pub(crate) struct Limit {
    /// The error that setting it returned.
    pub refusal: Option<String>,
    pub read_back: u64,
}

/// What `malloc` did.
#[derive(Serialize, Deserialize)]
pub(crate) struct Allocation {
    pub bytes: u64,
    /// Whether the limit could still be changed afterwards.
    pub set_again: bool,
}

pub(crate) fn limit(heap: &mut dyn Heap, bytes: Option<u64>) -> Result<Limit, Error> {
    doing(format_args!("setting and reading the limit"));
    let refusal = bytes.and_then(|bytes| heap.set_limit(bytes).err()).map(|error| match error {
        Error::Runtime { code, .. } => code,
        other => other.to_string(),
    });
    Ok(Limit { refusal, read_back: heap.limit()? })
}

/// Allocates until `malloc` gives null or the budget is spent.
pub(crate) fn exhaust(heap: &mut dyn Heap, block: u64) -> Result<Allocation, Error> {
    let mut bytes = 0;
    while bytes < BUDGET {
        doing(format_args!("calling device malloc, with {bytes} bytes handed out"));
        let wanted = (BUDGET - bytes).div_ceil(block).min(BLOCKS_PER_KERNEL);
        let given = heap.allocate(block, wanted)?;
        bytes += given * block;
        if given < wanted {
            break;
        }
    }
    doing(format_args!("setting the limit again"));
    Ok(Allocation { bytes, set_again: heap.set_limit(BUDGET).is_ok() })
}
