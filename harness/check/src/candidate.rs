//! A kind of table to check, whatever its type.

use crate::claims::Claims;
use crate::table::{Calls, Factory, Purpose, StoreCalls};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use tidbench_results::Origin;
use tidstore::subject::Subject;

/// Only a floor looks at the number of ids that a table is made for.
const IDS: usize = 1 << 16;

/// Where a C or C++ table is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PluginFiles {
    /// A path need not be valid text, as JSON must be.
    pub(crate) library: std::ffi::OsString,
    /// The path that the user gave, which is that of the source if the library was compiled from one.
    pub(crate) given: std::ffi::OsString,
}

#[derive(Clone)]
pub(crate) enum Implementation {
    Rust(Claims, Factory),
    Plugin(PluginFiles),
}

/// A kind of table to check.
#[derive(Clone)]
pub struct Candidate {
    name: String,
    origin: Origin,
    pub(crate) implementation: Implementation,
}

impl Candidate {
    /// A Rust table. For a C or C++ one, [`Candidate::plugin`] finds more.
    pub fn new(subject: impl Subject, origin: Origin) -> Self {
        let about = subject.about();
        let claims = Claims::of_rust_table(&about);
        let make = move |purpose| -> Box<dyn Calls> {
            match purpose {
                Purpose::ById => Box::new(StoreCalls::new(subject.store(IDS), claims.fills_gaps)),
                Purpose::OwnSlots => {
                    Box::new(StoreCalls::new(subject.own_store(IDS), claims.fills_gaps))
                }
            }
        };
        Self {
            name: about.name,
            origin,
            implementation: Implementation::Rust(claims, Arc::new(make)),
        }
    }

    /// A C or C++ table, which only child processes load. `given` is the path that the user gave:
    /// that of the `library`, or of the source that it was compiled from.
    pub fn plugin(name: &str, library: impl Into<PathBuf>, given: impl Into<PathBuf>) -> Self {
        let files = PluginFiles { library: library.into().into(), given: given.into().into() };
        Self {
            name: name.into(),
            origin: Origin::Plugin,
            implementation: Implementation::Plugin(files),
        }
    }

    /// Its name in commands and results.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it comes from.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    pub(crate) fn plugin_files(&self) -> Option<&PluginFiles> {
        match &self.implementation {
            Implementation::Plugin(files) => Some(files),
            Implementation::Rust(..) => None,
        }
    }
}
