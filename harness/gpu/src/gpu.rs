//! Opening a device.

use crate::vendor::{Identity, Runtime};
use crate::{DeviceKind, Error};

/// An open device with its kernels compiled. Threads share it.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) kind: DeviceKind,
    /// The model has none.
    pub(crate) runtime: Option<&'static Runtime>,
}

impl Gpu {
    /// Opens the first device of this kind, or gives [`Error::NoDevice`]. Only the first call for a
    /// kind takes time; the device then stays open until the process ends.
    pub fn open(kind: DeviceKind) -> Result<Self, Error> {
        let runtime = match kind {
            DeviceKind::Model => None,
            DeviceKind::Cuda => Some(Runtime::cuda()?),
            DeviceKind::Hip => Some(Runtime::hip()?),
        };
        Ok(Self { kind, runtime })
    }

    /// The name that its maker gives it, with the versions of its runtime and driver.
    pub fn name(&self) -> String {
        self.identity().to_string()
    }

    pub(crate) fn identity(&self) -> Identity {
        let model = || Identity { name: self.kind.name().into(), ..Identity::default() };
        self.runtime.map_or_else(model, |runtime| runtime.identity.clone())
    }
}
