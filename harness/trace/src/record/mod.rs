//! Running a program under ptrace, and writing down its threads.

mod error;
mod job;
mod launch;
mod log;
mod ptrace;
mod relay;
mod signals;
mod task;
mod tracer;
mod witness;

pub use error::RecordError;

use signals::Signals;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{self, ExitStatus};
use std::{panic, thread};

/// Runs `command` to its end, and writes the trace of it and its descendants to `out`.
///
/// Meanwhile this process stands in for the command: it passes signals on, and stops when the
/// command is suspended. Call this before starting any thread, which could take those signals.
/// Descendants that outlive the command run on, untraced. If the command cannot start, `out` is
/// left as it was.
pub fn record(out: &Path, command: &[OsString]) -> Result<ExitStatus, RecordError> {
    let mut log = log::Log::open(out)?;
    let inherited = Signals::relayed().block();
    let mut trace = || match launch::launch(command, inherited)? {
        launch::Launch::Killed(status) => Ok(status),
        launch::Launch::Held(program) => {
            let _relay = relay::Relay::start(program.pid)?;
            let status = tracer::follow(&program, &mut log)?;
            log.finish(status)
        }
    };
    // A thread of its own waits for none of the caller's children, and its end makes the kernel
    // release every tracee that is left.
    let outcome = thread::scope(|scope| scope.spawn(&mut trace).join());
    // The command has had its say on these; they must not now end this process some other way.
    while Signals::relayed().take_pending() {}
    inherited.set_as_mask();
    outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// Ends this process as a child ended: with the same code, or by the same signal.
pub fn exit_like(status: ExitStatus) -> ! {
    /// Shells report death by a signal as this plus its number.
    const SIGNALLED: i32 = 128;
    if let Some(signal) = status.signal() {
        // A core dump of this process could overwrite the child's.
        // SAFETY: this option takes one integer.
        unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong) };
        signals::suffer(signal);
    }
    // The first process of a container survives its own signals.
    process::exit(status.code().unwrap_or(SIGNALLED + status.signal().unwrap_or(0)))
}
