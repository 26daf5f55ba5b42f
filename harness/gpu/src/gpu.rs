//! Opening a device.

use crate::{DeviceKind, Error};

/// An open device with its kernels compiled. Threads share it.
#[derive(Clone)]
pub struct Gpu(());

impl Gpu {
    /// Opens the first device of this kind, or gives [`Error::NoDevice`].
    pub fn open(device: DeviceKind) -> Result<Self, Error> {
        match device {
            DeviceKind::Model => Ok(Self(())),
            _ => Err(Error::NoDevice { device, why: "this build has only the model".into() }),
        }
    }

    /// The name that its maker gives it.
    pub fn name(&self) -> &str {
        "model"
    }
}
