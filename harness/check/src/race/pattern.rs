//! The kinds of scenario that a hazard asks for.

use crate::claims::Claims;

/// What one thread does by id.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IdRole {
    Reads,
    /// Makes the next writes on the table's way to growing or shrinking.
    Grows,
    /// Sets, overwrites and clears a few ids.
    Rewrites,
    /// Sets and clears two or three ids by turns, so that slots and nodes are used again.
    Toggles,
    Visits,
    /// Each call is drawn from one of the roles above.
    Mixes,
    /// Has used the table, and exits.
    Exits,
    Destroys,
}

/// What one thread does with its own slot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OwnRole {
    /// Takes a slot for the first time.
    Arrives,
    /// Finds the slot that it took earlier.
    Returns,
    /// Takes a slot for the first time, and exits.
    Passes,
    Exits,
    Destroys,
    Visits,
}

/// Where the table stands when a race by id begins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    /// Just before a write that does something unusual.
    TurningPoint,
    /// The table is empty or at a turning point, and some writes skip ahead to much later ones.
    Leap,
    /// With a few ids, which often collide.
    FewIds,
    /// The process has not used a table yet.
    NewProcess,
}

/// What breaks in on one thread's calls. `tidbench.h` provides for neither.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interruption {
    /// The second role is played by a signal handler on the first one's thread.
    Signal,
    /// Another thread forks, and the scenario goes on in the child.
    Fork,
}

/// One kind of scenario, with a role for each racing thread.
#[derive(Clone, Copy)]
pub(crate) enum Pattern {
    ById(Start, &'static [IdRole]),
    Own(&'static [OwnRole]),
    /// Threads create the first tables of the process, and use them.
    FirstTables,
}

impl Pattern {
    pub(super) fn applies(self, claims: &Claims) -> bool {
        match self {
            Self::ById(_, roles) => {
                claims.by_id && (claims.visit || !roles.contains(&IdRole::Visits))
            }
            Self::Own(roles) => {
                claims.has_own_call && (claims.visit || !roles.contains(&OwnRole::Visits))
            }
            Self::FirstTables => !claims.singleton,
        }
    }

    pub(super) fn uses_own_slots(self, claims: &Claims) -> bool {
        match self {
            Self::ById(..) => false,
            Self::Own(_) => true,
            Self::FirstTables => claims.has_own_call,
        }
    }
}

/// What a hazard searches.
pub(crate) struct Plan {
    pub(crate) patterns: &'static [Pattern],
    pub(crate) interruption: Option<Interruption>,
    /// The amount of work at default effort, in modelled milliseconds.
    pub(crate) work: u64,
}

impl Plan {
    pub(crate) const fn new(work: u64, patterns: &'static [Pattern]) -> Self {
        Self { patterns, interruption: None, work }
    }

    pub(crate) const fn with(self, interruption: Interruption) -> Self {
        Self { interruption: Some(interruption), ..self }
    }
}
