//! The running process's place in the log of accesses.

use super::record::{LOG_CAPACITY, QUANTUM};
use crate::translate::{self, Access};
use std::slice;

pub(super) struct Log {
    start: *mut Access,
    /// Accesses that were overwritten once the log was full.
    dropped: u64,
}

impl Log {
    /// # Safety
    ///
    /// `start` is the log of a record, which no other process is using.
    pub(super) unsafe fn new(start: *mut Access) -> Self {
        // SAFETY: no access is logged until `allow` has been called.
        unsafe { translate::log_to(start, 0) };
        Self { start, dropped: 0 }
    }

    fn kept(&self) -> usize {
        // SAFETY: the cursor starts at `start`, and stays in the log.
        unsafe { translate::log_cursor().offset_from_unsigned(self.start) }
    }

    /// How many accesses have been made.
    pub(super) fn position(&self) -> u64 {
        self.dropped + self.kept() as u64
    }

    pub(super) fn is_full(&self) -> bool {
        self.kept() >= LOG_CAPACITY
    }

    /// Lets translated code make up to `count` accesses before it calls back.
    pub(super) fn allow(&mut self, count: u64) {
        // SAFETY: the log has four quanta of spare entries, and at most three are in use here.
        unsafe {
            let mut cursor = translate::log_cursor();
            if self.kept() >= LOG_CAPACITY + 2 * QUANTUM {
                cursor.sub(2 * QUANTUM).copy_from_nonoverlapping(cursor.sub(QUANTUM), QUANTUM);
                cursor = cursor.sub(QUANTUM);
                self.dropped += QUANTUM as u64;
            }
            translate::log_to(cursor, count.min(QUANTUM as u64));
        }
    }

    /// Logs an access for which translated code called back. Follow it with [`Self::allow`].
    pub(super) fn push(&mut self, access: Access) {
        // SAFETY: `allow` leaves room for a quantum and more.
        unsafe {
            translate::log_cursor().write(access);
            translate::log_to(translate::log_cursor().add(1), 0);
        }
    }

    /// Whether the last quantum of accesses went round a loop that touched the same memory each time.
    pub(super) fn shows_spinning(&self) -> bool {
        let count = self.kept().min(QUANTUM);
        // SAFETY: that many entries lie before the cursor.
        let recent = unsafe { slice::from_raw_parts(translate::log_cursor().sub(count), count) };
        let recent = &recent[count / 4..];
        (1..recent.len() / 2).any(|period| recent[period..].iter().zip(recent).all(|(a, b)| a == b))
    }
}
