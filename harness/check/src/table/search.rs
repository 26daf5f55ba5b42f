//! Finds where a table keeps its values, by looking through the process's memory for them.

use super::Mark;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

const PAGE: usize = 4096;
const WORD: usize = size_of::<usize>();
/// Small ids lie near the start of whatever address space a table has reserved.
const SEARCHED_BYTES: usize = 256 << 20;

/// Each word that `wanted` gives a label, with its address. The calling thread's stack is left out.
pub(crate) fn find_words<L>(wanted: impl Fn(Mark) -> Option<L>) -> io::Result<Vec<(L, usize)>> {
    let (memory, mut page, mut found) = (File::open("/proc/self/mem")?, [0; PAGE], Vec::new());
    let maps = fs::read_to_string("/proc/self/maps")?;
    for mapping in maps.lines().filter_map(writable) {
        if mapping.contains(&page.as_ptr().addr()) {
            continue;
        }
        let mut resident = vec![0; mapping.len().min(SEARCHED_BYTES) / PAGE];
        // SAFETY: there is a byte for each page. If the mapping has gone, none is marked.
        unsafe { libc::mincore(mapping.start as _, resident.len() * PAGE, resident.as_mut_ptr()) };
        for (start, _) in mapping.step_by(PAGE).zip(resident).filter(|(_, flags)| flags & 1 == 1) {
            if memory.read_exact_at(&mut page, start as u64).is_ok() {
                let words = page.as_chunks::<WORD>().0.iter().zip((start..).step_by(WORD));
                let label = |(word, at): (&_, _)| {
                    Some((wanted(Mark::from_word(usize::from_ne_bytes(*word)))?, at))
                };
                found.extend(words.filter_map(label));
            }
        }
    }
    Ok(found)
}

fn writable(line: &str) -> Option<std::ops::Range<usize>> {
    let (start, end) = line.split_once(" rw")?.0.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}
