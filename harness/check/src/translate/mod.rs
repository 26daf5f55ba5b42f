//! Runs x86-64 code from a translated copy that reports each memory access and system call.
//!
//! Between [`attach`] and [`detach`] a thread runs copies of the code that it would have run, in the
//! table and in every library that the table calls. The original code is never changed, no signal is
//! used, and the stack holds the original return addresses, so exceptions and backtraces still work.
//!
//! Only one thread may be running translated code at any time. The scheduler sees to that.

mod block;
mod cache;
mod libraries;
mod site;
mod stubs;

pub(crate) use libraries::Native;
pub(crate) use site::Access;
pub(crate) use stubs::{Registers, attach, detach, log_cursor, log_to};

use block::Translator;
use cache::Cache;
use site::Exit;
use std::io;
use std::sync::{Mutex, OnceLock};

/// Why translated code has called back.
pub(crate) enum Request {
    /// The count given to [`log_to`] has run out. This access is next, and has not been logged.
    Access(Access),
    /// The handler is to make the system call that the registers describe.
    Syscall,
    /// The handler is to call this function, which is never translated.
    Call(Native, usize),
    /// A `rep movs` or `rep stos` is about to write these bytes, and perhaps read as many.
    Copy { to: usize, from: Option<usize>, bytes: usize },
    /// The thread cannot go on, for this reason. The handler must not return.
    Unsupported(&'static str),
}

type Handler = fn(&mut Registers, Request);

struct Installed {
    cache: Cache,
    translator: Mutex<Translator>,
    handler: Handler,
}

static INSTALLED: OnceLock<Installed> = OnceLock::new();

/// Prepares this process and those forked from it, which then share their translations.
pub(crate) fn install(handler: Handler) -> io::Result<()> {
    if !is_x86_feature_detected!("xsave") {
        return Err(io::Error::other("the processor has no XSAVE instruction"));
    }
    let (cache, translator) = (Cache::new()?, Mutex::new(Translator::new()));
    stubs::connect(
        &INSTALLED.get_or_init(|| Installed { cache, translator, handler }).cache,
        on_exit,
    );
    Ok(())
}

fn installed() -> &'static Installed {
    INSTALLED.get().expect("`install` comes first")
}

/// Drops the shared translations if they were made with other libraries loaded, or at other
/// addresses. Call it in each forked process, before [`attach`].
pub(crate) fn revalidate() {
    installed().cache.keep_only_for(libraries::fingerprint());
}

/// The address of the instruction that the one at `address` is a translation of, or else `address`.
pub(crate) fn original_address(address: usize) -> usize {
    INSTALLED.get().and_then(|installed| installed.cache.original(address)).unwrap_or(address)
}

/// Where the stubs enter Rust. It must not allocate, as the thread may hold the allocator's lock.
extern "C" fn on_exit(access: Access, registers: &mut Registers) -> usize {
    // SAFETY: it is this thread's own variable.
    let errno = unsafe { *libc::__errno_location() };
    let Installed { cache, translator, handler } = installed();
    let request = match access.exit() {
        Exit::Untranslated => {
            let mut translator = translator.lock().expect("a panic ends the process");
            let is_full = translator.translate(cache, access.address).is_none();
            is_full
                .then_some(Request::Unsupported("the table runs more code than can be translated"))
        }
        Exit::Access => Some(Request::Access(access)),
        Exit::Syscall => Some(Request::Syscall),
        Exit::Call => {
            let native = Native::ALL[access.address];
            if native == Native::Loads {
                cache.distrust();
            }
            return call(*handler, registers, Request::Call(native, access.instruction()));
        }
        Exit::Copy => Some(Request::Copy {
            to: registers.rdi,
            from: (access.address != 0).then_some(registers.rsi),
            bytes: registers.rcx.saturating_mul(access.bytes()),
        }),
        Exit::Unsupported => {
            Some(Request::Unsupported("the table runs an instruction that cannot be translated"))
        }
    };
    if let Some(request) = request {
        handler(registers, request);
    }
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
    access.address
}

/// A native function's `errno` is part of its result, so it is not put back.
fn call(handler: Handler, registers: &mut Registers, request: Request) -> usize {
    handler(registers, request);
    0
}
