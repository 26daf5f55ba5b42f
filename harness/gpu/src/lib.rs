//! The GPU half of tidbench: a runtime's signal ring under several policies, and probes of the
//! installed runtime.
//!
//! ```
//! use tidbench_gpu::{Axes, Gpu, Settings, Submitter};
//!
//! let settings = Settings::new(Axes { packets: 1000, ..Axes::default() })?;
//! let mut submitter = Submitter::new(&Gpu::open(settings.device)?, settings, 7)?;
//! let mut records = 0;
//! submitter.run(|record| records += u64::from(record.submitter == 7))?;
//! assert_eq!((records, submitter.counters().ring_size), (1000, 257));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod axes;
mod device;
mod error;
mod gpu;
mod hazards;
mod launch_pools;
pub mod probe;
mod queue;
mod ring;
mod settings;
mod submitter;
mod vendor;

pub use axes::{DeviceKind, Policy, Schedule, choices};
pub use error::{Deadlock, Error};
pub use gpu::Gpu;
pub use hazards::{HAZARDS, hazards};
pub use queue::{Counters, Record};
pub use settings::{AXES, Axes, Settings};
pub use submitter::Submitter;
