//! A few threads, and the calls that each of them makes.

use crate::table::Mark;
use std::fmt;
use tidstore::Id;

/// The most tables that one scenario uses.
pub(super) const TABLES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    Create,
    Destroy,
    Get(Id),
    Set(Id),
    Clear(Id),
    Visit,
    Own,
    /// Makes the scenario's `prefill` writes, at full speed.
    Prefill,
    /// Gets each id that only the prefill has written, at full speed.
    GetPrefilled,
    /// The thread exits, and runs its destructors.
    Exit,
    /// The rest of the scenario runs in a forked child, and then in the parent.
    Fork,
}

impl Op {
    pub(super) fn id(self) -> Option<Id> {
        match self {
            Self::Get(id) | Self::Set(id) | Self::Clear(id) => Some(id),
            _ => None,
        }
    }

    pub(super) fn written_id(self) -> Option<Id> {
        self.id().filter(|_| !matches!(self, Self::Get(_)))
    }

    pub(super) fn uses_table(self) -> bool {
        !matches!(self, Self::Exit | Self::Fork)
    }
}

/// When a step runs. A scenario lists its steps in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Alone, after every earlier step.
    Before,
    /// Beside the racing steps of other threads.
    Racing,
    /// As a signal handler, which interrupts the racing steps of its own thread.
    Handler,
    /// Alone, after every earlier step.
    After,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub(super) phase: Phase,
    /// A thread starts at its first step.
    pub(super) thread: usize,
    pub(super) table: usize,
    pub(super) op: Op,
}

impl Step {
    pub(super) fn races(self) -> bool {
        matches!(self.phase, Phase::Racing | Phase::Handler)
    }

    /// Steps of one lane never overlap.
    pub(super) fn lane(self) -> (usize, bool) {
        (self.thread, self.phase == Phase::Handler)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scenario {
    /// Its tables are made for own slots, not for access by id.
    pub(super) own_slots: bool,
    /// It depends on the table's process-wide state, so each schedule needs a new process.
    pub(super) fresh_process: bool,
    /// The sets and clears that [`Op::Prefill`] makes.
    pub(super) prefill: Vec<Op>,
    /// How many memory accesses those take.
    pub(super) prefill_accesses: u64,
    pub(super) steps: Vec<Step>,
}

impl Scenario {
    pub(super) fn add(&mut self, phase: Phase, thread: usize, table: usize, op: Op) {
        let at = self.steps.partition_point(|step| step.phase <= phase);
        self.steps.insert(at, Step { phase, thread, table, op });
    }

    pub(super) fn threads(&self) -> usize {
        self.steps.iter().map(|step| step.thread + 1).max().unwrap_or(0)
    }

    /// The value that a step stores. No two store the same.
    pub(super) fn mark(step: usize) -> Mark {
        Mark::nth(step)
    }

    pub(super) fn prefill_mark(&self, write: usize) -> Mark {
        Mark::nth(self.steps.len() + write)
    }

    /// A value in words that say where it came from.
    pub(super) fn describe(&self, mark: Option<Mark>) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let Some(mark) = mark else { return f.write_str("nothing") };
            let number = mark.number().unwrap_or(usize::MAX);
            let prefilled = || self.prefill.get(number - self.steps.len()).copied();
            match self.steps.get(number) {
                Some(Step { op: Op::Set(id), .. }) => write!(f, "{mark} of id {id}"),
                Some(Step { op: Op::Own, thread, .. }) => write!(f, "{mark} of thread {thread}"),
                None if let Some(Op::Set(id)) = prefilled() => {
                    write!(f, "the first value of id {id}")
                }
                _ => write!(f, "{mark}"),
            }
        })
    }
}
