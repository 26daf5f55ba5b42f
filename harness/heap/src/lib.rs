//! Counts the memory that a table takes, whether it is written in Rust, C or C++.
//!
//! Linking this crate replaces glibc's `malloc` family and `mmap` with thin wrappers. Until a
//! [`Meter`] starts they cost a test and a jump. A meter adds up:
//!
//! - bytes asked of `malloc` and not yet freed, without the allocator's own overhead;
//! - pages touched in anonymous mappings and in statics.
//!
//! It does not see `malloc` outside [`count`], thread stacks (and so static thread-locals), page
//! tables, shared or file mappings, or up to two pages of the executable's own statics.
//!
//! The same wrappers can put memory under [`quarantine`], to show its misuse.

mod glibc;
mod hooks;
mod misuse;
mod pages;

use std::io;

pub use hooks::{calls, count, ignore, quarantine, report_refusals};
pub use misuse::{
    Activity, FREED, UNWRITTEN, WriteAfterFree, activity, is_last_held, release_quarantined,
};
pub use pages::can_count_pages;

/// What a meter has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// Memory that is held now.
    pub bytes: u64,
    /// Calls for memory, to `malloc` and its kin or to `mmap`.
    pub allocations: u64,
}

/// The count for this process. It changes how `malloc` works for good, so time nothing afterwards.
pub struct Meter {
    pages: pages::Touched,
    bytes: i64,
    calls: u64,
}

impl Meter {
    /// Starts counting. Call it before the process has a second thread.
    pub fn start() -> io::Result<Self> {
        // SAFETY: plain calls. They keep all of `malloc`'s memory in the one mapping that the page
        // count leaves out, and keep pages small.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_MMAP_MAX, 0);
            libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0);
        }
        hooks::start_metering();
        Self::now()
    }

    fn now() -> io::Result<Self> {
        // The first reading touches pages of the C library's statics, which the second must include.
        pages::touched()?;
        Ok(Self { pages: pages::touched()?, bytes: hooks::live_bytes(), calls: calls() })
    }

    /// Counts from here. Every other live thread should have called [`count`] by now, so that its
    /// stack is left out on both sides.
    pub fn zero(&mut self) -> io::Result<()> {
        Self::now().map(|now| *self = now)
    }

    /// What has been taken since the start or the last [`Meter::zero`].
    pub fn read(&self) -> io::Result<Usage> {
        can_count_pages()?;
        let bytes = hooks::live_bytes() - self.bytes + pages::touched()?.bytes_since(&self.pages);
        Ok(Usage { bytes: bytes.max(0) as u64, allocations: calls() - self.calls })
    }
}
