//! What a hazard is.

use crate::finding::Outcome;
use crate::probe::Probe;
use tidbench_results::HazardKind;

/// One question about a table.
#[derive(Debug)]
pub struct Hazard {
    /// The name in commands and results.
    pub name: &'static str,
    /// Whether it looks for a fault or a property.
    pub kind: HazardKind,
    /// The fault or the property, in a line.
    pub about: &'static str,
    pub(crate) heap: Heap,
    pub(crate) run: Run,
}

/// Runs in the child, and says what the table came through.
type Run = fn(&Probe) -> Outcome<String>;

/// How `malloc` behaves during a hazard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Heap {
    Quarantined,
    Plain,
    Metered,
}

impl Hazard {
    pub(crate) const fn fault(name: &'static str, about: &'static str, run: Run) -> Self {
        Self { name, kind: HazardKind::Fault, about, heap: Heap::Quarantined, run }
    }

    pub(crate) const fn property(name: &'static str, about: &'static str, run: Run) -> Self {
        Self { kind: HazardKind::Property, ..Self::fault(name, about, run) }
    }

    pub(crate) const fn on(self, heap: Heap) -> Self {
        Self { heap, ..self }
    }
}
