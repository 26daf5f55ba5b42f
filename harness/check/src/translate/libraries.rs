//! Which code belongs to the C library, and which of its functions run untranslated.

use libc::{PT_LOAD, c_int, c_void, dl_phdr_info};
use std::ffi::CStr;
use std::ops::Range;
use std::slice;

/// A kind of function that runs as one step, with no translation.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Native {
    Allocates,
    /// Its first argument is a block that it may free.
    Frees,
    StartsThread,
    Loads,
}

impl Native {
    pub(super) const ALL: [Self; 4] =
        [Self::Allocates, Self::Frees, Self::StartsThread, Self::Loads];

    fn names(self) -> &'static [&'static CStr] {
        match self {
            Self::Allocates => &[
                c"malloc",
                c"calloc",
                c"memalign",
                c"aligned_alloc",
                c"posix_memalign",
                c"malloc_trim",
                c"__libc_malloc",
                c"__libc_calloc",
                c"__libc_memalign",
                c"__libc_realloc",
                c"__libc_free",
            ],
            Self::Frees => &[c"free", c"realloc"],
            Self::StartsThread => &[c"pthread_create", c"thrd_create", c"timer_create"],
            Self::Loads => &[c"dlopen"],
        }
    }
}

fn address_of(name: &CStr) -> usize {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.addr()
}

pub(super) fn native_functions() -> Vec<(usize, Native)> {
    let of_kind = |kind: Native| kind.names().iter().map(move |name| (address_of(name), kind));
    Native::ALL.into_iter().flat_map(of_kind).filter(|&(address, _)| address != 0).collect()
}

/// The code of glibc, its loader and the kernel's vDSO.
pub(super) fn c_library() -> Vec<Range<usize>> {
    let inside = [c"getpid", c"pthread_setspecific", c"__tls_get_addr"].map(address_of);
    // SAFETY: a plain call.
    let vdso = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
    let mut found = Vec::new();
    each_segment(&mut |segment| {
        if segment.contains(&vdso) || inside.iter().any(|address| segment.contains(address)) {
            found.push(segment);
        }
    });
    found
}

/// Changes whenever a library is loaded, unloaded or moved.
pub(super) fn fingerprint() -> u64 {
    let mut segments = rustc_hash::FxHasher::default();
    each_segment(&mut |segment| std::hash::Hash::hash(&segment, &mut segments));
    std::hash::Hasher::finish(&segments)
}

fn each_segment(mut visit: &mut dyn FnMut(Range<usize>)) {
    unsafe extern "C" fn on_object(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader gives a valid description, and the pointer that it was given below.
        let (info, headers, visit) = unsafe {
            let headers = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            (&*info, headers, &mut *visit.cast::<&mut dyn FnMut(Range<usize>)>())
        };
        for header in headers.iter().filter(|header| header.p_type == PT_LOAD) {
            let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            visit(start..start + header.p_memsz as usize);
        }
        0
    }
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(on_object), (&raw mut visit).cast()) };
}
