//! Three runtimes' heaps, as their source and manuals describe them.

use super::interface::{Heap, MIB};
use crate::Error;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

const DEFAULT_LIMIT: u64 = 8 * MIB;
const DEVICE_MEMORY: u64 = 64 << 30;
/// ROCm's heap is made of slabs of this size.
const SLAB: u64 = 2 * MIB;
/// On ROCm, larger requests bypass the slabs.
const LARGEST_SLAB_BLOCK: u64 = 3072;
/// CUDA rounds a smaller limit up to this; seen on an H100.
const SMALLEST_CUDA_HEAP: u64 = 4 * MIB;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, VariantArray, Serialize, Deserialize)]
pub(crate) enum Behaviour {
    /// ROCm 5.5 to 6.2.
    #[strum(serialize = "rocm-5.5")]
    OldRocm,
    /// ROCm 6.3 and later.
    #[strum(serialize = "rocm-6.3")]
    Rocm,
    #[strum(serialize = "cuda")]
    Cuda,
}

pub(super) struct ModelHeap {
    behaviour: Behaviour,
    size: u64,
    used: u64,
}

impl ModelHeap {
    pub(super) fn new(behaviour: Behaviour) -> Self {
        Self { behaviour, size: DEFAULT_LIMIT, used: 0 }
    }
}

fn failure(call: &str, code: &str) -> Error {
    Error::Runtime { call: call.into(), code: format!("a modelled {code}") }
}

impl Heap for ModelHeap {
    fn set_limit(&mut self, bytes: u64) -> Result<(), Error> {
        let cuda = self.behaviour == Behaviour::Cuda;
        if bytes >= DEVICE_MEMORY || (cuda && self.used > 0) {
            return Err(failure("set heap limit", "invalid value"));
        }
        self.size = if cuda { bytes.max(SMALLEST_CUDA_HEAP) } else { bytes.next_multiple_of(SLAB) };
        Ok(())
    }

    fn limit(&self) -> Result<u64, Error> {
        Ok(if self.behaviour == Behaviour::OldRocm { DEVICE_MEMORY } else { self.size })
    }

    fn allocate(&mut self, bytes: u64, blocks: u64) -> Result<u64, Error> {
        let lacks_slab = self.size == 0 && bytes <= LARGEST_SLAB_BLOCK;
        let capacity = match self.behaviour {
            Behaviour::Cuda => self.size,
            Behaviour::OldRocm if lacks_slab => return Err(failure("malloc", "memory fault")),
            Behaviour::Rocm if lacks_slab => {
                return Err(Error::NotModelled("what this runtime does with an empty heap".into()));
            }
            Behaviour::OldRocm | Behaviour::Rocm => DEVICE_MEMORY,
        };
        let given = blocks.min((capacity - self.used) / bytes);
        self.used += given * bytes;
        Ok(given)
    }
}
