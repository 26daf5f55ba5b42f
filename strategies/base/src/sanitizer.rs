//! Telling the sanitizers what they cannot see for themselves.
//!
//! A program that runs under a sanitizer usually links a build of this crate that was made without
//! it. So the sanitizers' functions are found through weak symbols, which are null when it is absent.

use std::ptr::NonNull;

/// The function of this name and type, if the program has it.
macro_rules! weak {
    ($name:literal as $function:ty) => {{
        #[allow(unused_mut, unused_assignments)]
        let mut function: Option<$function> = None;
        // SAFETY: this reads the symbol's entry in the global offset table, which holds its address
        // or null. Stable Rust has no other way to declare a weak symbol.
        #[cfg(all(target_os = "linux", target_pointer_width = "64", not(miri)))]
        #[allow(unused_unsafe)]
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!(
                concat!(".weak ", $name),
                concat!("mov {0}, qword ptr [rip + ", $name, "@GOTPCREL]"),
                out(reg) * std::ptr::addr_of_mut!(function).cast::<*const u8>(),
                options(pure, nomem, nostack, preserves_flags),
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!(
                concat!(".weak ", $name),
                concat!("adrp {0}, :got:", $name),
                concat!("ldr {0}, [{0}, :got_lo12:", $name, "]"),
                out(reg) * std::ptr::addr_of_mut!(function).cast::<*const u8>(),
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        function
    }};
}

type OnAddress = extern "C" fn(*const u8);
type OnRange = extern "C" fn(NonNull<u8>, usize);

/// Tells ThreadSanitizer of a release on `address`. Under `--cfg tsan` this crate is itself
/// instrumented and says nothing, so that its real orderings are what gets checked.
#[inline]
pub fn release<T>(address: *const T) {
    if let Some(tell) = weak!("__tsan_release" as OnAddress).filter(|_| !cfg!(tsan)) {
        tell(address.cast());
    }
}

/// Tells ThreadSanitizer of an acquire on `address`, which pairs with [`release`].
#[inline]
pub fn acquire<T>(address: *const T) {
    if let Some(tell) = weak!("__tsan_acquire" as OnAddress).filter(|_| !cfg!(tsan)) {
        tell(address.cast());
    }
}

/// Has LeakSanitizer search a mapping for pointers. Unless told, it searches only `malloc`'s memory.
#[allow(dead_code)] // The portable code takes all its memory from the global allocator.
pub(crate) fn search_for_pointers(start: NonNull<u8>, bytes: usize) {
    if let Some(tell) = weak!("__lsan_register_root_region" as OnRange) {
        tell(start, bytes);
    }
}

/// Undoes [`search_for_pointers`], given the same arguments.
#[allow(dead_code)] // As above.
pub(crate) fn stop_searching(start: NonNull<u8>, bytes: usize) {
    if let Some(tell) = weak!("__lsan_unregister_root_region" as OnRange) {
        tell(start, bytes);
    }
}

/// Under `--cfg asan`, has AddressSanitizer report any use of these bytes.
#[inline]
pub(crate) fn forbid(start: NonNull<u8>, bytes: usize) {
    if let Some(tell) = weak!("__asan_poison_memory_region" as OnRange).filter(|_| cfg!(asan)) {
        tell(start, bytes);
    }
}

/// Undoes [`forbid`].
#[inline]
pub(crate) fn allow(start: NonNull<u8>, bytes: usize) {
    if let Some(tell) = weak!("__asan_unpoison_memory_region" as OnRange).filter(|_| cfg!(asan)) {
        tell(start, bytes);
    }
}
