//! What the machine and the user's shell impose on a child.

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Resource, getrlimit};
use std::ffi::{CString, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// A file with no name, held in memory. It needs no temporary folder and leaves nothing behind.
pub fn memory_file() -> io::Result<File> {
    Ok(memfd_create("tidbench", MemfdFlags::CLOEXEC)?.into())
}

/// The shell's limit on memory, such as `ulimit -v 300000`, if there is one.
pub fn memory_limit() -> Option<String> {
    let limit = |(resource, flag)| Some((getrlimit(resource).current? >> 10, flag));
    let limits = [(Resource::As, 'v'), (Resource::Data, 'd')].into_iter().filter_map(limit);
    limits.min().map(|(kib, flag)| format!("ulimit -{flag} {kib}"))
}

/// The stack for each of this many threads that call a table. A few get as much as a C program's threads
/// do, so that a large frame is not taken for a fault. Many share about a GiB of address space.
pub fn stack_bytes(threads_alive: usize) -> usize {
    ((1 << 30) / threads_alive.max(1)).next_multiple_of(64 << 10).clamp(128 << 10, 8 << 20)
}

/// The limits that can keep a thread or a process from starting, for an error message.
pub fn thread_limits() -> String {
    let tasks = getrlimit(Resource::Nproc).current.map(|most| format!("ulimit -u {most}"));
    let limits = tasks.into_iter().chain(memory_limit()).chain(["the cgroup's pids.max".into()]);
    Vec::from_iter(limits).join(", or ")
}

/// `LD_PRELOAD` without the libraries that replace `malloc`. The memory meter and the poisoning
/// stand in front of glibc's allocator, and another one would take some of their calls.
pub(crate) fn preloads_without_allocators() -> Option<OsString> {
    let list = std::env::var_os("LD_PRELOAD")?;
    let libraries = list.as_bytes().split(|byte| b": ".contains(byte));
    let glibc = malloc_in(b"libc.so.6");
    let kept = libraries.filter(|library| !library.is_empty() && malloc_in(library) == glibc);
    Some(OsString::from_vec(Vec::from_iter(kept).join(&b':')))
}

/// The address of the `malloc` that a loaded library defines, or else gets from its dependencies.
fn malloc_in(library: &[u8]) -> usize {
    let name = CString::new(library).expect("the environment holds no zero byte");
    // SAFETY: the names are C strings, nothing new is loaded, and the address is only compared.
    let found = unsafe {
        let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if handle.is_null() { 0 } else { libc::dlsym(handle, c"malloc".as_ptr()).addr() }
    };
    if found == 0 && library != b"libc.so.6" { malloc_in(b"libc.so.6") } else { found }
}
