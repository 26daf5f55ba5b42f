//! The child's side.

use crate::board::Board;
use serde::{Serialize, de::DeserializeOwned};
use std::fmt;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

static BOARD: OnceLock<Board> = OnceLock::new();

/// Answers the parent's questions until it hangs up. Call it once, in a process that
/// [`crate::Launcher`] started.
pub fn serve<Q: DeserializeOwned, A: Serialize>(mut answer: impl FnMut(Q) -> A) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket
        .local_addr()
        .map_err(|_| io::Error::other("only tidbench itself starts this command"))?;
    let board = Board::map(&io::stderr().as_fd().try_clone_to_owned()?.into())?;
    BOARD.get_or_init(|| board);
    // SAFETY: both descriptors are open. The board came as standard error; from here on that goes
    // to the log, so that nothing a subject prints can reach the board.
    unsafe { libc::dup2(libc::STDOUT_FILENO, libc::STDERR_FILENO) };

    for line in BufReader::new(&socket).lines() {
        doing(format_args!(""));
        let mut reply = serde_json::to_vec(&answer(serde_json::from_str(&line?)?))?;
        reply.push(b'\n');
        (&socket).write_all(&reply)?;
    }
    Ok(())
}

/// Tells the parent that work is advancing. Safe in a signal handler; does nothing outside a child.
#[inline]
pub fn progress() {
    if let Some(board) = BOARD.get() {
        board.advance();
    }
}

/// As [`progress`], and leaves words that complete "crashed while ..." should that happen next.
/// It does not allocate. Call it from one thread at a time.
pub fn doing(step: fmt::Arguments<'_>) {
    if let Some(board) = BOARD.get() {
        board.write_note(step);
        board.advance();
    }
}
