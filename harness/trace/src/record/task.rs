//! What /proc says about a thread.

use libc::pid_t;
use std::fs;
use std::io::{self, Read};

pub(super) struct Task {
    /// The id of its process.
    pub(super) pid: pid_t,
    pub(super) name: String,
    /// The id of its tracer.
    pub(super) tracer: Option<pid_t>,
}

impl Task {
    pub(super) fn read(tid: pid_t) -> io::Result<Self> {
        /// The fields that matter come first, and one read is cheaper than reading to the end.
        const HEAD_BYTES: usize = 512;
        let mut head = [0; HEAD_BYTES];
        let length = fs::File::open(format!("/proc/{tid}/status"))?.read(&mut head)?;
        let status = String::from_utf8_lossy(&head[..length]);
        let field = |label| {
            let value = status.lines().find_map(|line| line.strip_prefix(label));
            value.map(str::trim).ok_or(io::ErrorKind::InvalidData)
        };
        let id = |label| field(label)?.parse().map_err(|_| io::ErrorKind::InvalidData);
        Ok(Self {
            pid: id("Tgid:")?,
            name: field("Name:")?.to_owned(),
            tracer: Some(id("TracerPid:")?).filter(|&tracer| tracer != 0),
        })
    }
}
