//! What a hazard is.

use crate::context::Context;
use crate::finding::Outcome;
use crate::race::{Pattern, Plan, Sanitizer};
use std::fmt;
use std::time::Duration;
use tidbench_results::HazardKind;

/// One question about a table.
pub struct Hazard {
    /// The name in commands and results.
    pub name: &'static str,
    /// Whether it looks for a fault or a property.
    pub kind: HazardKind,
    /// The fault or the property, in a line.
    pub about: &'static str,
    pub(crate) method: Method,
    pub(crate) heap: Heap,
    /// A call to the table that sleeps or computes for longer than this is hung.
    pub(crate) longest_call: Duration,
}

impl fmt::Debug for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// How the child process puts the question.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    /// A function that calls the table, and says what the table came through.
    Calls(fn(&Context) -> Outcome<String>),
    /// A search of the schedules of generated scenarios.
    Search(&'static Plan),
    /// Generated scenarios under one of the compiler's sanitizers.
    Sanitize(Sanitizer, &'static [Pattern]),
}

/// How `malloc` behaves during [`Method::Calls`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Heap {
    Quarantined,
    Plain,
    Metered,
}

impl Hazard {
    pub(crate) const fn fault(name: &'static str, about: &'static str, method: Method) -> Self {
        Self {
            name,
            kind: HazardKind::Fault,
            about,
            method,
            heap: Heap::Quarantined,
            longest_call: Duration::from_secs(2),
        }
    }

    pub(crate) const fn property(name: &'static str, about: &'static str, method: Method) -> Self {
        Self { kind: HazardKind::Property, ..Self::fault(name, about, method) }
    }

    pub(crate) const fn on(self, heap: Heap) -> Self {
        Self { heap, ..self }
    }

    /// For tables so large that one call may rightly take seconds.
    pub(crate) const fn with_slow_calls(self) -> Self {
        Self { longest_call: Duration::from_secs(15), ..self }
    }

    pub(crate) fn is_search(&self) -> bool {
        matches!(self.method, Method::Search(_))
    }
}
