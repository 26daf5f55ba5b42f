//! Ctrl-C as a request to stop, so that finished work can be saved.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, a request to end this process makes every [`crate::Child`] answer
/// [`crate::Failure::Interrupted`] instead.
pub fn catch_interrupts() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED))?;
    }
    Ok(())
}

/// Whether such a request has arrived.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}
