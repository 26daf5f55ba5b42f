//! One run of a scenario: its tables, and a record of each call. Others decide when each step is taken.

use super::history::{Call, History, NEVER, Reply};
use super::scenario::{Op, Scenario, TABLES};
use crate::context::{Context, audit_freed_memory};
use crate::finding::{Outcome, ensure};
use crate::stacks::as_outermost;
use crate::table::{Calls, Mark, Purpose};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::{iter, ptr};
use tidstore::Id;

/// Runs one call into the table.
pub(super) type Around<'a> = &'a dyn Fn(&mut dyn FnMut());

pub(super) struct Execution<'a> {
    context: &'a Context,
    pub(super) scenario: &'a Scenario,
    /// A table that is never destroyed is leaked.
    tables: [AtomicPtr<Box<dyn Calls>>; TABLES],
    clock: AtomicU64,
    calls: Vec<Mutex<Option<Call>>>,
    exits: Vec<AtomicU64>,
    prefilled: OnceLock<FxHashMap<Id, Mark>>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(context: &'a Context, scenario: &'a Scenario) -> Self {
        Self {
            context,
            scenario,
            tables: Default::default(),
            clock: AtomicU64::new(1),
            calls: iter::repeat_with(Mutex::default).take(scenario.steps.len()).collect(),
            exits: iter::repeat_with(|| NEVER.into()).take(scenario.threads()).collect(),
            prefilled: OnceLock::new(),
        }
    }

    fn tick(&self) -> u64 {
        self.clock.fetch_add(1, SeqCst)
    }

    fn call(&self, index: usize) -> MutexGuard<'_, Option<Call>> {
        self.calls[index].lock().expect("a panic ends the process")
    }

    /// From now on the thread's own slots may go to others.
    pub(super) fn note_exit(&self, thread: usize) {
        self.exits[thread].fetch_min(self.tick(), SeqCst);
    }

    /// Takes a step that uses a table. If shrinking has removed the table, it does nothing.
    pub(super) fn take(&self, index: usize, around: Around) -> Outcome<Reply> {
        let (step, mark) = (self.scenario.steps[index], Scenario::mark(index));
        let place = &self.tables[step.table];
        // SAFETY: no scenario lets a step overlap the destruction of its table.
        let table = match (step.op, unsafe { place.load(SeqCst).as_ref() }) {
            (Op::Create, _) => {
                let purpose =
                    if self.scenario.own_slots { Purpose::OwnSlots } else { Purpose::ById };
                let (make, mut made) = (self.context.factory()?, None);
                around(&mut || made = Some(make(purpose)));
                place.store(
                    made.map_or(ptr::null_mut(), |made| Box::into_raw(Box::new(made))),
                    SeqCst,
                );
                return Ok(Reply::Done);
            }
            (_, None) => return Ok(Reply::Done),
            (Op::Destroy, _) => {
                // SAFETY: it came from `Box::into_raw` above, and nothing else is using it.
                let mut table =
                    Some(*unsafe { Box::from_raw(place.swap(ptr::null_mut(), SeqCst)) });
                around(&mut || drop(table.take()));
                return Ok(Reply::Done);
            }
            (Op::Prefill, Some(table)) => return Ok(self.prefill(&**table)),
            (Op::GetPrefilled, Some(table)) => return self.get_prefilled(&**table),
            (_, Some(table)) => &**table,
        };
        // An id that is rewritten during a visit may come more than once.
        let most_visited = self.scenario.prefill.len() + 2 * self.scenario.steps.len();
        let mut visited = Vec::with_capacity(if step.op == Op::Visit { most_visited } else { 0 });
        let (mut reply, begin) = (Reply::Done, self.tick());
        *self.call(index) =
            Some(Call { step, mark, begin, end: NEVER, reply, visited: Vec::new() });
        around(&mut || reply = perform(table, step.op, mark, &mut visited));
        *self.call(index) = Some(Call { step, mark, begin, end: self.tick(), reply, visited });
        Ok(reply)
    }

    fn prefill(&self, table: &dyn Calls) -> Reply {
        let mut held =
            FxHashMap::with_capacity_and_hasher(self.scenario.prefill.len(), Default::default());
        as_outermost(|| {
            for (write, &op) in self.scenario.prefill.iter().enumerate() {
                self.context.answers.advance();
                match (op, perform(table, op, self.scenario.prefill_mark(write), &mut Vec::new())) {
                    (Op::Set(id), Reply::Found(Some(found))) => drop(held.insert(id, found.mark)),
                    (Op::Clear(id), Reply::Done) => drop(held.remove(&id)),
                    _ => {}
                }
            }
        });
        self.prefilled.get_or_init(|| held);
        Reply::Done
    }

    fn get_prefilled(&self, table: &dyn Calls) -> Outcome<Reply> {
        let written = FxHashSet::from_iter(
            self.scenario.steps.iter().filter_map(|step| step.op.written_id()),
        );
        for (&id, &mark) in
            self.prefilled.get().into_iter().flatten().filter(|(id, _)| !written.contains(id))
        {
            self.context.answers.advance();
            let found = as_outermost(|| table.get(id)).map(|held| held.mark);
            let describe = |mark| self.scenario.describe(mark);
            ensure!(
                found == Some(mark),
                "get({id}) gave {}, not {}",
                describe(found),
                describe(Some(mark))
            );
        }
        Ok(Reply::Done)
    }

    /// Judges the calls, once no more are being made.
    pub(super) fn judge(&self) -> Outcome {
        let calls = (0..self.calls.len()).filter_map(|index| self.call(index).take()).collect_vec();
        let exits = self.exits.iter().map(|exit| exit.load(SeqCst)).collect_vec();
        let empty = FxHashMap::default();
        for table in 0..TABLES {
            History {
                claims: &self.context.claims,
                scenario: self.scenario,
                prefilled: self.prefilled.get().filter(|_| table == 0).unwrap_or(&empty),
                calls: calls
                    .iter()
                    .filter(|call| call.step.table == table)
                    .sorted_by_key(|call| call.begin)
                    .collect(),
                exits: &exits,
            }
            .judge()?;
        }
        audit_freed_memory()
    }
}

/// A visit keeps only as many entries as `visited` has room for, so that it never allocates.
fn perform(table: &dyn Calls, op: Op, mark: Mark, visited: &mut Vec<(Id, Mark)>) -> Reply {
    // SAFETY: scenarios are generated to keep the rules of `Calls`.
    let reply = unsafe {
        match op {
            Op::Get(id) => Ok(Reply::Found(table.get(id))),
            Op::Set(id) => table.set(id, &|| mark).map(|held| Reply::Found(Some(held))),
            Op::Clear(id) => table.clear(id).map(|()| Reply::Done),
            Op::Own => table.own(&|| mark).map(|held| Reply::Found(Some(held))),
            Op::Visit => {
                table.each(&mut |id, mark| {
                    if visited.len() < visited.capacity() {
                        visited.push((id, mark));
                    }
                });
                Ok(Reply::Visited(visited.len()))
            }
            _ => unreachable!("{op:?} is not one call"),
        }
    };
    reply.unwrap_or(Reply::Refused)
}
