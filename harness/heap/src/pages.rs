//! Touched pages outside `malloc`'s heap and the stacks, from `/proc/self/smaps`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

/// The harness's statics share pages with a strategy's, and which are touched first depends on the
/// link order. Up to this much is put down to that.
const STATICS_NOISE: i64 = 2 * 4096;

unsafe extern "C" {
    /// The bounds of the executable's statics, from the C runtime and the linker.
    static __data_start: u8;
    static _end: u8;
}

#[derive(Default)]
pub(crate) struct Touched {
    own_statics: i64,
    elsewhere: i64,
}

impl Touched {
    pub(crate) fn bytes_since(&self, before: &Self) -> i64 {
        let statics = self.own_statics - before.own_statics;
        self.elsewhere - before.elsewhere + if statics > STATICS_NOISE { statics } else { 0 }
    }
}

pub(crate) fn touched() -> io::Result<Touched> {
    let statics = (&raw const __data_start).addr()..(&raw const _end).addr();
    let (mut touched, mut line) = (Touched::default(), String::new());
    let (mut is_statics, mut is_left_out, mut bytes) = (false, false, 0);
    let mut smaps = BufReader::new(File::open("/proc/self/smaps")?);
    while smaps.read_line(&mut line)? > 0 {
        let mut words = line.split_ascii_whitespace();
        match words.next().unwrap_or_default() {
            "Anonymous:" => {
                bytes = words.next().and_then(|kib| kib.parse::<i64>().ok()).unwrap_or(0) << 10
            }
            // The last line of a mapping.
            "VmFlags:" if !is_left_out && !words.any(|flag| flag == STACK_MARK) => {
                *if is_statics { &mut touched.own_statics } else { &mut touched.elsewhere } +=
                    bytes;
            }
            first => {
                if let Some((start, end)) = first.split_once('-') {
                    let address = |hex| usize::from_str_radix(hex, 16).map_err(io::Error::other);
                    is_statics = address(start)? < statics.end && statics.start < address(end)?;
                    is_left_out = matches!(words.last(), Some("[heap]" | "[stack]"));
                }
            }
        }
        line.clear();
    }
    Ok(touched)
}

/// How smaps shows `MADV_RANDOM`: advice that means nothing without swap, so it serves as a mark.
const STACK_MARK: &str = "rr";

/// An error if the kernel's list of mappings does not show our marks, so that a count of pages would be
/// wrong. That is so under an emulator, where the list also holds the emulator's own memory.
pub fn can_count_pages() -> io::Result<()> {
    static SHOWS_MARKS: LazyLock<bool> = LazyLock::new(|| {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the page is new, and nothing reads or writes it.
        let smaps = unsafe {
            let page = libc::mmap(std::ptr::null_mut(), 1, libc::PROT_READ, flags, -1, 0);
            libc::madvise(page, 1, libc::MADV_RANDOM);
            let smaps = std::fs::read("/proc/self/smaps");
            libc::munmap(page, 1);
            smaps.unwrap_or_default()
        };
        smaps.split(u8::is_ascii_whitespace).any(|word| word == STACK_MARK.as_bytes())
    });
    let why = "memory cannot be counted on this system, which may be an emulator";
    if *SHOWS_MARKS { Ok(()) } else { Err(io::Error::other(why)) }
}

/// Marks the calling thread's stack so that [`touched`] leaves it out.
pub(crate) fn leave_out_stack() {
    let (mut attributes, mut start, mut bytes) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once filled in, and the advice changes no contents.
    unsafe {
        if libc::syscall(libc::SYS_gettid) != i64::from(libc::getpid())
            && libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0
        {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            libc::madvise(start, bytes, libc::MADV_RANDOM);
        }
    }
}
