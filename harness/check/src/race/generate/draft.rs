//! A scenario while it is being written.

use crate::claims::Claims;
use crate::race::paths::Terrain;
use crate::race::pattern::Interruption;
use crate::race::scenario::{Op, Phase, Scenario, Step, TABLES};
use fastrand::Rng;

pub(super) struct Draft<'a> {
    pub(super) rng: &'a mut Rng,
    pub(super) claims: &'a Claims,
    pub(super) terrain: &'a Terrain,
    pub(super) interruption: Option<Interruption>,
    pub(super) scenario: Scenario,
}

impl Draft<'_> {
    pub(super) fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// The phase and the thread in which the role with this index is played. Under an interruption
    /// the first role goes to a thread that has not set the table up, so that it can be new to it.
    pub(super) fn cast(&self, role: usize) -> (Phase, usize) {
        match (self.interruption, role) {
            (Some(Interruption::Signal), 1..) => (Phase::Handler, 1),
            (Some(_), _) => (Phase::Racing, role + 1),
            (None, _) => (Phase::Racing, role),
        }
    }

    pub(super) fn has(&self, wanted: impl Fn(&Step) -> bool) -> bool {
        self.scenario.steps.iter().any(wanted)
    }

    /// Whether the table's rules let these two calls on one table overlap.
    fn may_overlap(&self, one: Op, other: Op) -> bool {
        let same_id = one.id().is_some() && one.id() == other.id();
        match (one, other) {
            (Op::Create | Op::Destroy, _) | (_, Op::Create | Op::Destroy) => false,
            _ if self.claims.is_plugin => {
                !(same_id && one.written_id().is_some() && other.written_id().is_some())
            }
            (Op::Clear(_), Op::Visit) | (Op::Visit, Op::Clear(_)) => false,
            (Op::Clear(_), _) | (_, Op::Clear(_)) => !same_id,
            (Op::Set(_), Op::Set(_)) => !same_id || self.claims.racing_creation,
            _ => true,
        }
    }

    /// Adds a step if the table offers that call and its rules allow it here. Says whether it did.
    pub(super) fn add(&mut self, (phase, thread): (Phase, usize), table: usize, op: Op) -> bool {
        let step = Step { phase, thread, table, op };
        let is_offered = match op {
            // After a fork, a Rust table's removal could overlap a call that never returns.
            Op::Clear(_) => {
                self.claims.remove
                    && (self.interruption != Some(Interruption::Fork)
                        || self.claims.is_plugin && phase != Phase::After)
            }
            Op::Visit => self.claims.visit,
            _ => true,
        };
        let forbids = |other: &Step| {
            let same_table = other.table == table && other.op.uses_table() && op.uses_table();
            let is_gone = other.op == Op::Exit && other.thread == thread
                || other.op == Op::Destroy && same_table;
            let overlaps =
                same_table && step.races() && other.races() && step.lane() != other.lane();
            is_gone && other.phase <= phase || overlaps && !self.may_overlap(op, other.op)
        };
        let is_allowed = is_offered && !self.has(forbids);
        if is_allowed {
            self.scenario.add(phase, thread, table, op);
        }
        is_allowed
    }

    /// Destroys the tables and has the threads exit, in either order.
    pub(super) fn finish(mut self) -> Scenario {
        let mut threads = Vec::from_iter(
            (1..self.scenario.threads()).filter(|&thread| self.has(|step| step.thread == thread)),
        );
        self.rng.shuffle(&mut threads);
        let (early, late) = threads.split_at(self.rng.usize(..=threads.len()));
        early.iter().for_each(|&thread| _ = self.add((Phase::After, thread), 0, Op::Exit));
        let destroyer = self.scenario.threads();
        let destroyer =
            if self.has(|step| step.thread == 0 && step.op == Op::Exit) { destroyer } else { 0 };
        for table in 0..TABLES {
            if self.has(|step| step.table == table && step.op == Op::Create) {
                self.add((Phase::After, destroyer), table, Op::Destroy);
            }
        }
        for &thread in late.iter().chain([&destroyer]) {
            self.add((Phase::After, thread), 0, Op::Exit);
        }
        self.scenario
    }
}
