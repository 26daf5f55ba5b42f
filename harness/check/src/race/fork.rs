//! Calls made in a forked child, where an interrupted call never ends.

use crate::finding::{Finding, Outcome, ensure};
use crate::threads::{Vigil, Watch};
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

const POLL: Duration = Duration::from_micros(100);

pub(super) fn in_child(calls: impl FnOnce() -> Outcome) -> Outcome {
    let (mut complaints, mut complain) = io::pipe()?;
    // SAFETY: the child makes only the calls under test, and exits without unwinding.
    let child = unsafe { libc::fork() };
    if child == 0 {
        if let Err(Finding::Wrong(what)) = calls() {
            let _ = complain.write_all(what.as_bytes());
        }
        // SAFETY: as above.
        unsafe { libc::_exit(0) }
    } else if child < 0 {
        return Err(io::Error::last_os_error().into());
    }
    drop(complain);
    let watch = Watch::process(child)?;
    let (mut vigil, mut status, mut complaint) = (Vigil::new(&watch), 0, String::new());
    // SAFETY: a plain call about our own child. One that is stuck ends with our process group.
    while unsafe { libc::waitpid(child, &mut status, libc::WNOHANG) } == 0 {
        if let Some(how) = vigil.stuck() {
            return Err(Finding::Wrong(format!("the child {how}")));
        }
        thread::sleep(POLL);
    }
    ensure!(status == 0, "the child ended with {}", ExitStatus::from_raw(status));
    complaints.read_to_string(&mut complaint)?;
    ensure!(complaint.is_empty(), "in the child, {complaint}");
    Ok(())
}
