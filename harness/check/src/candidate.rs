//! A kind of table to check, whatever its type.

use crate::table::{Access, Raw, Stored};
use std::sync::Arc;
use tidbench_results::Origin;
use tidstore::subject::{About, Subject};
use tidstore_plugin::Plugin;

/// Only a floor looks at the number of ids that a table is made for.
const IDS: usize = 1 << 16;

/// What a table is made for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    ById,
    OwnSlots,
}

/// How a candidate is called, and so whose rules apply.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interface {
    /// `tidstore::subject::Store`: a value is never overwritten, and nothing may race its removal.
    Store,
    /// `tidbench.h`: writes overwrite, and may race any read.
    Header,
}

/// A kind of table to check.
#[derive(Clone)]
pub struct Candidate {
    pub(crate) about: About,
    pub(crate) origin: Origin,
    pub(crate) interface: Interface,
    pub(crate) make: Arc<dyn Fn(Purpose) -> Box<dyn Access> + Send + Sync>,
}

impl Candidate {
    /// A Rust table. For a C or C++ one, [`Candidate::plugin`] finds more.
    pub fn new(subject: impl Subject, origin: Origin) -> Self {
        let about = subject.about();
        let fills_gaps = about.fills_gaps;
        let make = move |purpose| -> Box<dyn Access> {
            match purpose {
                Purpose::ById => Box::new(Stored::new(subject.store(IDS), fills_gaps)),
                Purpose::OwnSlots => Box::new(Stored::new(subject.own_store(IDS), fills_gaps)),
            }
        };
        Self { about, origin, interface: Interface::Store, make: Arc::new(make) }
    }

    /// A C or C++ table, called directly in every way that its header allows.
    pub fn plugin(plugin: Plugin) -> Self {
        let about = plugin.about();
        Self {
            // There is no initialiser to race, and `each` need not show own slots.
            about: About { visit: about.by_id, racing_creation: false, ..about },
            origin: Origin::Plugin,
            interface: Interface::Header,
            make: Arc::new(move |_| Box::new(Raw(plugin.raw_table()))),
        }
    }

    /// Its name in commands and results.
    pub fn name(&self) -> &str {
        &self.about.name
    }

    /// Where it comes from.
    pub fn origin(&self) -> Origin {
        self.origin
    }
}
