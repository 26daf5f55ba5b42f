//! The child's side.

use crate::status_page::StatusPage;
use serde::{Serialize, de::DeserializeOwned};
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

static STATUS: OnceLock<StatusPage> = OnceLock::new();
static SOCKET: OnceLock<UnixStream> = OnceLock::new();

/// Takes the connection to the parent off the standard streams, where a table could disturb it.
/// Afterwards standard input is empty, and standard error goes to the log with standard output.
/// [`serve`] does this too; call it earlier if a plug-in is loaded before that.
pub fn connect() -> io::Result<&'static UnixStream> {
    if let Some(socket) = SOCKET.get() {
        return Ok(socket);
    }
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket
        .local_addr()
        .map_err(|_| io::Error::other("only tidbench itself starts this command"))?;
    let status = StatusPage::map(&io::stderr().as_fd().try_clone_to_owned()?.into())?;
    STATUS.get_or_init(|| status);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stderr(io::stdout())?;
    Ok(SOCKET.get_or_init(|| socket))
}

/// Answers the parent's questions until it hangs up. Call it once, in a process that
/// [`crate::Launcher`] started.
pub fn serve<Q: DeserializeOwned, A: Serialize>(mut answer: impl FnMut(Q) -> A) -> io::Result<()> {
    let mut socket = connect()?;
    for line in BufReader::new(socket).lines() {
        doing(format_args!(""));
        let mut reply = serde_json::to_vec(&answer(serde_json::from_str(&line?)?))?;
        reply.push(b'\n');
        socket.write_all(&reply)?;
    }
    Ok(())
}

/// Tells the parent that work is advancing. Safe in a signal handler; does nothing outside a child.
#[inline]
pub fn progress() {
    if let Some(status) = STATUS.get() {
        status.advance();
    }
}

/// As [`progress`], and leaves words that complete "crashed while ..." should that happen next.
/// It does not allocate. Call it from one thread at a time.
pub fn doing(step: fmt::Arguments<'_>) {
    if let Some(status) = STATUS.get() {
        status.write_note(step);
        status.advance();
    }
}

/// The words that [`doing`] last left, as " while ...", or nothing if there are none.
pub fn current_step() -> String {
    STATUS.get().map(StatusPage::step).unwrap_or_default()
}

/// Tells the parent that [`crate::memory_limit`] has made a request for memory fail, so that whatever
/// happens next is not held against the table. Safe inside `malloc`.
pub fn memory_refused() {
    if let Some(status) = STATUS.get() {
        status.note_memory_refused();
    }
}
