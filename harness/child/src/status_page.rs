//! A page that child and parent share. Writing to it takes no lock, allocation or system call, and
//! what was written survives the child's death.

use memmap2::MmapRaw;
use std::fmt::{self, Write};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

const NOTE_BYTES: usize = 2048;

/// The gate starts other builds as children, so no field may move.
#[repr(C)]
struct Page {
    advanced: AtomicU8,
    memory_refused: AtomicU8,
    note_len: AtomicUsize,
    note: [AtomicU8; NOTE_BYTES],
}

pub(crate) struct StatusPage(MmapRaw);

impl StatusPage {
    pub(crate) fn map(file: &File) -> io::Result<Self> {
        file.set_len(size_of::<Page>() as u64)?;
        MmapRaw::map_raw(file).map(Self)
    }

    #[inline]
    fn page(&self) -> &Page {
        // SAFETY: the mapping is page-aligned and as long as a `Page`, which is all atomics and
        // valid for any bytes.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Nearly always only a read, so that threads being timed do not contend for the page.
    #[inline]
    pub(crate) fn advance(&self) {
        if self.page().advanced.load(Relaxed) == 0 {
            self.page().advanced.store(1, Relaxed);
        }
    }

    /// Whether the child has advanced since the last call.
    pub(crate) fn has_advanced(&self) -> bool {
        self.page().advanced.swap(0, Relaxed) != 0
    }

    pub(crate) fn note_memory_refused(&self) {
        self.page().memory_refused.store(1, Relaxed);
    }

    pub(crate) fn was_refused_memory(&self) -> bool {
        self.page().memory_refused.load(Relaxed) != 0
    }

    pub(crate) fn write_note(&self, note: fmt::Arguments<'_>) {
        let mut writer = NoteWriter { page: self.page(), len: 0 };
        // A note that does not fit is cut short.
        let _ = writer.write_fmt(note);
        self.page().note_len.store(writer.len, Relaxed);
    }

    /// The note as " while ...", or nothing if it is empty.
    pub(crate) fn step(&self) -> String {
        let page = self.page();
        let bytes =
            page.note.iter().take(page.note_len.load(Relaxed)).map(|byte| byte.load(Relaxed));
        let note = String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned();
        if note.is_empty() { note } else { format!(" while {note}") }
    }
}

struct NoteWriter<'a> {
    page: &'a Page,
    len: usize,
}

impl Write for NoteWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.page.note.get(self.len).ok_or(fmt::Error)?.store(byte, Relaxed);
            self.len += 1;
        }
        Ok(())
    }
}
