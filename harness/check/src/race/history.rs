//! The one judge of concurrent calls.
//!
//! Gets, sets and clears must be linearizable: for each id there must be an order of the calls that
//! keeps their order in time, and in which a plain map gives the same results. A visit has the weaker
//! rule of `tidbench.h`. A thread's own slot must be its own, and stay the same.

use super::scenario::{Op, Scenario, Step};
use crate::claims::Claims;
use crate::finding::{Finding, Outcome, WHICH_HAD_EXITED, ensure};
use crate::table::{Held, Mark};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tidstore::Id;

/// The end of a call that never returned, as its thread did not survive a fork.
pub(super) const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reply {
    Done,
    Refused,
    /// What a get found, or what the slot held after a set or an own.
    Found(Option<Held>),
    Visited(usize),
}

#[derive(Clone)]
pub(super) struct Call {
    pub(super) step: Step,
    /// What it offered to store.
    pub(super) mark: Mark,
    pub(super) begin: u64,
    pub(super) end: u64,
    pub(super) reply: Reply,
    pub(super) visited: Vec<(Id, Mark)>,
}

impl Call {
    fn found(&self) -> Option<Mark> {
        match self.reply {
            Reply::Found(held) => held.map(|held| held.mark),
            _ => None,
        }
    }

    /// What it left in its slot, if it is a write that took effect or may have.
    fn wrote(&self) -> Option<Option<Mark>> {
        match self.step.op {
            _ if self.reply == Reply::Refused => None,
            Op::Set(_) if self.end == NEVER || self.found() == Some(self.mark) => {
                Some(Some(self.mark))
            }
            Op::Clear(_) => Some(None),
            _ => None,
        }
    }
}

/// The calls that were made on one table.
pub(super) struct History<'a> {
    pub(super) claims: &'a Claims,
    pub(super) scenario: &'a Scenario,
    /// What the table held before the first of them.
    pub(super) prefilled: &'a FxHashMap<Id, Mark>,
    pub(super) calls: Vec<&'a Call>,
    /// When each thread began to exit, or was lost in a fork.
    pub(super) exits: &'a [u64],
}

impl History<'_> {
    pub(super) fn judge(&self) -> Outcome {
        let mut by_id = FxHashMap::<Id, Vec<&Call>>::default();
        for call in &self.calls {
            call.step.op.id().into_iter().for_each(|id| by_id.entry(id).or_default().push(call));
        }
        for (&id, calls) in by_id.iter().sorted_by_key(|(_, calls)| calls[0].begin) {
            if !self.is_linearizable(id, calls) {
                return Err(self.blame(id, calls));
            }
        }
        self.judge_own_slots()?;
        for visit in self.calls.iter().filter(|call| call.step.op == Op::Visit && call.end != NEVER)
        {
            match self.scenario.own_slots {
                true => self.judge_visit_of_own_slots(visit)?,
                false => self.judge_visit(visit, &by_id)?,
            }
        }
        Ok(())
    }

    /// What a plain map holds after `call`, or `None` if it would have answered differently.
    fn apply(&self, held: Option<Mark>, call: &Call) -> Option<Option<Mark>> {
        let after = match call.step.op {
            _ if call.reply == Reply::Refused => return Some(held),
            Op::Clear(_) => return Some(None),
            Op::Set(_) if self.claims.is_plugin || held.is_none() => Some(call.mark),
            _ => held,
        };
        (call.end == NEVER || call.found() == after).then_some(after)
    }

    /// Searches the orders of the calls. A state is how many of each lane have been placed.
    fn is_linearizable(&self, id: Id, calls: &[&Call]) -> bool {
        let first = self.prefilled.get(&id).copied();
        if calls.iter().tuple_windows().all(|(earlier, later)| earlier.end < later.begin)
            && calls.iter().try_fold(first, |held, call| self.apply(held, call)).is_some()
        {
            return true;
        }
        let lanes = calls.iter().map(|call| call.step.lane()).unique();
        let lanes =
            lanes.map(|lane| calls.iter().filter(|call| call.step.lane() == lane).collect_vec());
        let lanes = lanes.collect_vec();
        let (mut open, mut seen) = (vec![(vec![0; lanes.len()], first)], FxHashSet::default());
        while let Some((placed, held)) = open.pop() {
            let next = || lanes.iter().zip(&placed).map(|(lane, &placed)| lane.get(placed));
            let first_end = next().flatten().map(|call| call.end).min().unwrap_or(NEVER);
            if first_end == NEVER {
                return true;
            }
            for (lane, call) in next().enumerate() {
                let call = call.filter(|call| call.begin < first_end);
                if let Some(after) = call.and_then(|call| self.apply(held, call)) {
                    let mut placed = placed.clone();
                    placed[lane] += 1;
                    if seen.insert((placed.clone(), after)) {
                        open.push((placed, after));
                    }
                }
            }
        }
        false
    }

    /// What `id` may have held at some moment during `during`.
    fn possible(&self, id: Id, calls: &[&Call], during: &Call) -> Vec<Option<Mark>> {
        let writes = || calls.iter().filter_map(|call| Some((call.begin, call.end, call.wrote()?)));
        let latest_finished =
            writes().filter(|&(_, end, _)| end < during.begin).map(|(begin, ..)| begin).max();
        let all = writes().chain([(0, 0, self.prefilled.get(&id).copied())]);
        let current = all.filter(|&(begin, end, _)| {
            begin < during.end && latest_finished.is_none_or(|latest| end > latest)
        });
        current.map(|(.., value)| value).collect()
    }

    /// Names one call whose result is impossible by itself, if there is one.
    fn blame(&self, id: Id, calls: &[&Call]) -> Finding {
        let describe = |mark| self.scenario.describe(mark);
        for call in calls.iter().filter(|call| matches!(call.reply, Reply::Found(_))) {
            let possible = self.possible(id, calls, call);
            if !possible.contains(&call.found()) {
                let verb = if call.step.op == Op::Get(id) { "get" } else { "set" };
                let wanted = possible.into_iter().unique().map(describe).join(" or ");
                return Finding::Wrong(format!(
                    "{verb}({id}) gave {}, not {wanted}",
                    describe(call.found())
                ));
            }
        }
        Finding::Wrong(format!("the calls on id {id} gave results that no order of them explains"))
    }

    fn judge_visit(&self, visit: &Call, by_id: &FxHashMap<Id, Vec<&Call>>) -> Outcome {
        let possible = |id| by_id.get(&id).map(|calls| self.possible(id, calls, visit));
        let mut times = FxHashMap::<Id, usize>::default();
        for &(id, mark) in &visit.visited {
            let held = possible(id)
                .map_or(self.prefilled.get(&id) == Some(&mark), |all| all.contains(&Some(mark)));
            ensure!(
                held,
                "a visit gave {} for id {id}, which did not hold that",
                self.scenario.describe(Some(mark))
            );
            *times.entry(id).or_default() += 1;
        }
        for &id in self.prefilled.keys().chain(by_id.keys()) {
            let is_settled = |call: &&Call| {
                call.wrote().is_none() || call.end < visit.begin || call.begin > visit.end
            };
            let throughout = possible(id)
                .is_none_or(|all| !all.contains(&None) && by_id[&id].iter().all(is_settled));
            let times = times.get(&id).copied().unwrap_or(0);
            ensure!(
                times == 1 || !throughout,
                "a visit gave id {id} {times} times, though it was there throughout"
            );
        }
        Ok(())
    }

    fn owns(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().copied().filter(|call| call.step.op == Op::Own)
    }

    fn judge_own_slots(&self) -> Outcome {
        let mut firsts = FxHashMap::<usize, (&Call, Held)>::default();
        for call in self.owns().filter(|call| call.end != NEVER).sorted_by_key(|call| call.end) {
            let (thread, found) = (call.step.thread, self.scenario.describe(call.found()));
            match (firsts.get(&thread), call.reply) {
                (Some((_, first)), Reply::Found(Some(held))) if held.mark == first.mark => {
                    ensure!(
                        held == *first || !self.claims.stable,
                        "the slot of thread {thread} moved"
                    );
                }
                // A handler that was served has no bearing on the call that it interrupted.
                (Some((first, _)), Reply::Refused) if first.end > call.begin => {}
                (Some((_, first)), _) => {
                    ensure!(
                        false,
                        "the slot of thread {thread} lost {}, and then gave {found}",
                        first.mark
                    );
                }
                (None, Reply::Found(Some(held))) => {
                    let writer = self
                        .owns()
                        .find(|writer| writer.mark == held.mark)
                        .map(|writer| writer.step.thread);
                    let is_heir =
                        |writer: usize| self.claims.inherits && self.exits[writer] < call.end;
                    let is_allowed =
                        writer.is_some_and(|writer| writer == thread || is_heir(writer));
                    let has_exited = writer.is_some_and(|writer| self.exits[writer] < call.begin);
                    ensure!(
                        is_allowed || !has_exited,
                        "the new slot of thread {thread} held {found}, {WHICH_HAD_EXITED}"
                    );
                    ensure!(is_allowed, "the new slot of thread {thread} held {found}");
                    for (&other, (_, theirs)) in
                        firsts.iter().filter(|(other, _)| self.exits[**other] > call.end)
                    {
                        let shared = theirs.mark == held.mark
                            || self.claims.stable && theirs.address == held.address;
                        ensure!(!shared, "threads {other} and {thread} got the same slot");
                    }
                    firsts.insert(thread, (call, held));
                }
                (None, _) => {}
            }
        }
        Ok(())
    }

    /// A plug-in may drop a thread's slot when the thread exits, and need not visit own slots at all.
    fn judge_visit_of_own_slots(&self, visit: &Call) -> Outcome {
        if !self.claims.visits_own {
            return Ok(());
        }
        for &(_, mark) in &visit.visited {
            let is_known = self.owns().any(|own| own.mark == mark && own.begin < visit.end);
            ensure!(
                is_known,
                "a visit gave {}, which no thread had stored",
                self.scenario.describe(Some(mark))
            );
        }
        for own in self.owns().filter(|own| own.end < visit.begin && own.found() == Some(own.mark))
        {
            let thread = own.step.thread;
            let throughout = !self.claims.is_plugin || self.exits[thread] > visit.end;
            let times = visit.visited.iter().filter(|&&(_, mark)| mark == own.mark).count();
            ensure!(
                times == 1 || !throughout,
                "a visit gave the slot of thread {thread} {times} times, though it was there throughout"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::race::scenario::Phase;

    /// A thread, its call, when that began and ended, and the numbers of the values that it gave.
    /// A set stores the value whose number is the time at which it began.
    type Row<'a> = (usize, Op, u64, u64, &'a [usize]);

    fn is_accepted(rows: &[Row]) -> bool {
        let call = |&(thread, op, begin, end, gave): &Row| {
            let mark = Mark::nth(begin as usize);
            let found = if matches!(op, Op::Set(_)) {
                Some(mark)
            } else {
                gave.first().map(|&n| Mark::nth(n))
            };
            let reply = Reply::Found(found.map(|mark| Held { mark, address: None }));
            let visited = gave.iter().map(|&number| (7, Mark::nth(number))).collect();
            Call {
                step: Step { phase: Phase::Racing, thread, table: 0, op },
                mark,
                begin,
                end,
                reply,
                visited,
            }
        };
        let calls = rows.iter().map(call).collect_vec();
        let claims = Claims { is_plugin: true, ..Claims::default() };
        let (scenario, prefilled) = (&Scenario::default(), &FxHashMap::default());
        History { claims: &claims, scenario, prefilled, calls: calls.iter().collect(), exits: &[] }
            .judge()
            .is_ok()
    }

    const SET: Op = Op::Set(7);
    const GET: Op = Op::Get(7);

    #[test]
    fn a_read_during_a_write_may_see_either_side_of_it() {
        assert!(is_accepted(&[(0, SET, 1, 9, &[]), (1, GET, 2, 3, &[]), (1, GET, 4, 5, &[1])]));
    }

    #[test]
    fn a_later_read_may_not_see_an_earlier_value() {
        assert!(!is_accepted(&[(0, SET, 1, 9, &[]), (1, GET, 2, 3, &[1]), (2, GET, 4, 5, &[])]));
        assert!(!is_accepted(&[(0, SET, 1, 2, &[]), (1, GET, 3, 4, &[])]));
    }

    #[test]
    fn a_write_that_never_returned_may_or_may_not_count() {
        for gave in [&[][..], &[1]] {
            assert!(is_accepted(&[(0, SET, 1, NEVER, &[]), (1, GET, 2, 3, gave)]));
        }
    }

    #[test]
    fn a_visit_owes_only_what_was_there_throughout() {
        let stored = (0, SET, 1, 2, &[][..]);
        for (gave, alone, beside_a_write) in [
            (&[][..], false, true),
            (&[1], true, true),
            (&[1, 1], false, true),
            (&[3], false, false),
        ] {
            let visit = (1, Op::Visit, 4, 7, gave);
            assert_eq!(is_accepted(&[stored, visit]), alone);
            assert_eq!(is_accepted(&[stored, visit, (0, SET, 5, 6, &[])]), beside_a_write);
        }
    }
}
