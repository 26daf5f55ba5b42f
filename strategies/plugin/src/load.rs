//! Opening a library and checking its function table.

use crate::loaded::{Flags, Plugin};
use crate::raw::{Calls, Destroy, Each, Get, Own, Set};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use tidstore::subject::About;

/// `TIDBENCH_ABI`.
const ABI: u32 = 2;

/// The bits of `flags`.
const SINGLETON: u32 = 1;
const VISITS_OWN: u32 = 2;
const INHERITS: u32 = 4;

/// `tidbench_table`, as far as ABI 1 has it.
#[repr(C)]
struct Exported {
    abi: u32,
    name: *const c_char,
    create: Option<unsafe extern "C" fn() -> *mut c_void>,
    destroy: Option<Destroy>,
    get: Option<Get>,
    set: Option<Set>,
    each: Option<Each>,
    own: Option<Own>,
}

/// The members that follow those from ABI 2 on.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Additions {
    flags: u32,
    become_internal: Option<unsafe extern "C" fn()>,
}

/// A plug-in that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the plug-in {path:?}: {problem}")]
pub struct LoadError {
    /// The path as it was given.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a plug-in.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The file is missing or out of reach.
    #[error("{0}")]
    File(std::io::Error),
    /// The dynamic loader rejected it.
    #[error("{0}; build it with -shared -fPIC, and link the libraries that it needs")]
    Library(String),
    /// Its initial-exec thread-local variables do not fit in what glibc keeps for loaded libraries.
    #[error(
        "{0}; set GLIBC_TUNABLES=glibc.rtld.optional_static_tls=N, where N exceeds the bytes of its \
         thread-local variables, or build it without the initial-exec TLS model"
    )]
    StaticTls(String),
    /// It lacks the entry point.
    #[error("it exports no symbol tidbench_plugin; define it, visibly, after including tidbench.h")]
    NoSymbol,
    /// The entry point gave no table.
    #[error("tidbench_plugin() returned NULL; return the address of a static tidbench_table")]
    NullTable,
    /// It was built for another header.
    #[error(
        "it has ABI {0}, not 1 to {ABI}; rebuild it with this tidbench.h and .abi = TIDBENCH_ABI"
    )]
    Abi(u32),
    /// A function that every table needs is null.
    #[error("its `{0}` is NULL; every table needs `create` and `destroy`")]
    NoLifetime(&'static str),
    /// A function for access is null.
    #[error(
        "its `{0}` is NULL; give all of `get`, `set` and `each`, or `own` alone, or `own` and `each` \
         with the flag TIDBENCH_VISITS_OWN"
    )]
    NoAccess(&'static str),
}

impl Plugin {
    /// Loads the library at `path`, which runs its code. A bare name is a file in the current
    /// folder, not one for the loader to search for.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        open(path).map_err(|problem| LoadError { path: path.into(), problem })
    }
}

fn open(path: &Path) -> Result<Plugin, Problem> {
    let file = path.canonicalize().map_err(Problem::File)?;
    // SAFETY: the user asked for this library's code to run. Binding now turns an undefined symbol
    // into an error here, not an exit at the first call.
    let library = unsafe { Library::open(Some(&file), RTLD_NOW | RTLD_LOCAL) }
        .map(ManuallyDrop::new)
        .map_err(|error| match error.source().unwrap_or(&error).to_string() {
            message if message.contains("static TLS") => Problem::StaticTls(message),
            message => Problem::Library(message),
        })?;
    // SAFETY: the header gives the symbol this type.
    let exported = unsafe {
        let entry = library.get::<unsafe extern "C" fn() -> *const Exported>(c"tidbench_plugin");
        entry.map_err(|_| Problem::NoSymbol)?()
    };
    // SAFETY: every version of the table starts with its ABI number, which vouches for the rest.
    let (exported, additions) = unsafe {
        match exported.cast::<u32>().as_ref() {
            None => return Err(Problem::NullTable),
            Some(1) => (&*exported, Additions::default()),
            Some(&ABI) => (&*exported, exported.add(1).cast::<Additions>().read()),
            Some(&other) => return Err(Problem::Abi(other)),
        }
    };
    let create = exported.create.ok_or(Problem::NoLifetime("create"))?;
    let has = |flag| additions.flags & flag != 0;
    let flags =
        Flags { singleton: has(SINGLETON), visits_own: has(VISITS_OWN), inherits: has(INHERITS) };
    let calls = exported.calls(flags)?;
    let by_id = exported.get.is_some();
    let about = About {
        by_id,
        remove: by_id,
        own_by_id: calls.own.is_none(),
        // The header lets `each` hold a lock while it visits.
        reentrant: false,
        ..About::new(&exported.name(path), "a C or C++ table, loaded as a plug-in")
    };
    let path =
        CString::new(file.into_os_string().into_encoded_bytes()).expect("it is the path of a file");
    let library = (path, ManuallyDrop::into_inner(library).into_raw().expose_provenance());
    let become_internal = additions.become_internal;
    Ok(Plugin {
        about,
        flags,
        create,
        become_internal,
        calls,
        writers: Default::default(),
        library,
    })
}

impl Exported {
    fn calls(&self, flags: Flags) -> Result<Calls, Problem> {
        let destroy = self.destroy.ok_or(Problem::NoLifetime("destroy"))?;
        if let (None, None, Some(own)) = (self.get, self.set, self.own) {
            let calls = Calls::own_only(own, destroy);
            return match (self.each, flags.visits_own) {
                (None, false) => Ok(calls),
                (Some(each), true) => Ok(Calls { each, ..calls }),
                (Some(_), false) => Err(Problem::NoAccess("get")),
                (None, true) => Err(Problem::NoAccess("each")),
            };
        }
        Ok(Calls {
            get: self.get.ok_or(Problem::NoAccess("get"))?,
            set: self.set.ok_or(Problem::NoAccess("set"))?,
            each: self.each.ok_or(Problem::NoAccess("each"))?,
            own: self.own,
            destroy,
        })
    }

    /// The table's name, or else the file's, with nothing in it that a terminal would act on.
    fn name(&self, path: &Path) -> String {
        // SAFETY: the header makes it a C string.
        let given = (!self.name.is_null()).then(|| unsafe { CStr::from_ptr(self.name) });
        let name = given.map(CStr::to_string_lossy).filter(|name| !name.trim().is_empty());
        let name = name.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy());
        name.trim().replace(char::is_control, " ")
    }
}
