//! Finds where a table keeps its values, by looking through the process's memory for them.

use super::mark::Mark;
use procfs::process::{MMPermissions, Process};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const PAGE: usize = 4096;
const WORD: usize = size_of::<usize>();
/// Small ids lie near the start of whatever address space a table has reserved.
const SEARCHED_BYTES: usize = 256 << 20;

/// Each word that `wanted` gives a label, with its address. The calling thread's stack is left out.
pub(crate) fn find_words<L>(wanted: impl Fn(Mark) -> Option<L>) -> io::Result<Vec<(L, usize)>> {
    let (memory, mut page, mut found) = (File::open("/proc/self/mem")?, [0; PAGE], Vec::new());
    let maps = Process::myself().and_then(|process| process.maps()).map_err(io::Error::other)?;
    let writable =
        maps.iter().filter(|map| map.perms.contains(MMPermissions::READ | MMPermissions::WRITE));
    for mapping in writable.map(|map| map.address.0 as usize..map.address.1 as usize) {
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
