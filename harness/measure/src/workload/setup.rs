//! The set-up, operations and checks that workloads share.

use super::Value;
use super::timed_loop::{for_ids, opaque};
use crate::Fault;
use crate::inputs::Inputs;
use crate::threads::passing_thread;
use std::sync::Arc;
use tidstore::subject::{Payload, Store, Subject};
use tidstore::{Id, Refusal};

/// A pass over fresh tables creates at least this many values, so that the clock's cost is lost in it.
const SHORTEST_PASS: usize = 1024;
/// But in no more tables than this, which all have to be in memory.
const MOST_TABLES: usize = 64;

pub(super) struct Setup<S> {
    pub(super) subject: Arc<S>,
    pub(super) inputs: Inputs,
}

impl<S: Subject> Setup<S> {
    pub(super) fn empty<T: Payload>(&self) -> S::Store<T> {
        self.subject.store(self.inputs.ids.len())
    }

    /// A table in which each of `ids` has the value `stamp` gives it.
    pub(super) fn filled<const N: usize>(&self, ids: &[Id]) -> Result<S::Store<Value<N>>, Fault> {
        let table = self.empty();
        create(&table, ids)?;
        Ok(table)
    }

    pub(super) fn empty_for_own<T: Payload>(&self) -> S::OwnStore<T> {
        self.subject.own_store(self.inputs.ids.len())
    }

    /// A table with the values that belong to no worker, if the subject can make those.
    pub(super) fn filled_for_own<const N: usize>(&self) -> Result<S::OwnStore<Value<N>>, Fault> {
        let table = self.empty_for_own();
        for id in self.inputs.unbound_ids().take_while(|_| self.inputs.about.by_id) {
            tidbench_child::progress();
            table.with_or_create(id, Value::zero, |_| ())?;
        }
        Ok(table)
    }

    /// Drops `tables` and makes `rounds` empty ones.
    pub(super) fn renew<T: Payload>(&self, tables: &mut Vec<S::Store<T>>, rounds: usize) {
        tables.clear();
        tables.reserve_exact(rounds);
        tables.resize_with(rounds, || self.empty());
    }

    pub(super) fn most_fresh_tables(&self) -> usize {
        (SHORTEST_PASS * self.inputs.threads / self.inputs.ids.len()).clamp(1, MOST_TABLES)
    }
}

/// What the value of `id` is set to: never the zero that it starts as, for any id in a pattern.
#[inline(always)]
pub(super) fn stamp(id: Id) -> u64 {
    !id
}

/// Creates each of `ids` and stamps it.
#[inline(never)]
pub(super) fn create<const N: usize>(
    table: &impl Store<Value<N>>,
    ids: &[Id],
) -> Result<(), Fault> {
    Ok(for_ids(ids, |id| {
        opaque(table).with_or_create(id, Value::zero, |value| value.set(stamp(id)))
    })?)
}

/// Finds each of `ids` and stores `id ^ mark` to it.
#[inline(never)]
pub(super) fn overwrite<const N: usize>(
    table: &impl Store<Value<N>>,
    ids: &[Id],
    mark: u64,
) -> Result<(), Fault> {
    for_ids(ids, |id| opaque(table).with(id, |value| value.set(id ^ mark)).ok_or(id))
        .map_err(Fault::missing)
}

/// Checks that each of `ids` holds `id ^ mark`.
#[inline(never)]
pub(super) fn holds<const N: usize>(
    table: &impl Store<Value<N>>,
    ids: &[Id],
    mark: u64,
) -> Result<(), Fault> {
    for_ids(ids, |id| match table.with(id, Value::get) {
        Some(found) if found == id ^ mark => Ok(()),
        Some(_) => {
            Err(Fault::wrong(format_args!("id {id} does not hold what was last stored to it")))
        }
        None => Err(Fault::missing(id)),
    })
}

/// Checks that none of `ids` has a value. `why` completes "id 7 has a value, though it ...".
#[inline(never)]
pub(super) fn lacks<const N: usize>(
    table: &impl Store<Value<N>>,
    ids: &[Id],
    why: &str,
) -> Result<(), Fault> {
    for_ids(ids, |id| opaque(table).with(id, |_| id).map_or(Ok(()), Err))
        .map_err(|id| Fault::wrong(format_args!("id {id} has a value, though it {why}")))
}

/// Clears each of `ids`, which only this thread may be using.
#[inline(never)]
pub(super) fn remove<const N: usize>(
    table: &impl Store<Value<N>>,
    ids: &[Id],
) -> Result<(), Fault> {
    // SAFETY: each id has one worker, nothing visits the table, and no value is borrowed.
    let removed = for_ids(ids, |id| unsafe { opaque(table).remove(id) }.then_some(()).ok_or(id));
    removed.map_err(|id| Fault::wrong(format_args!("id {id} was created but cannot be cleared")))
}

/// The mark that `stamp` amounts to.
pub(super) const STAMPED: u64 = u64::MAX;

/// How many values a visit finds, and their sum.
#[inline(never)]
pub(super) fn total<const N: usize>(table: &impl Store<Value<N>>) -> (u64, u64) {
    let (mut count, mut sum) = (0, 0u64);
    table.for_each(|_, value| (count, sum) = (count + 1, sum.wrapping_add(value.get())));
    tidbench_child::progress();
    (count, sum)
}

/// Runs `work` on a new thread that is bound to `id`, and waits for that to exit.
pub(super) fn on_new_thread(
    id: Id,
    work: &(dyn Fn() -> Result<(), Refusal> + Sync),
) -> Result<(), Fault> {
    let life = || {
        tidstore::subject::thread::bind(id);
        tidbench_heap::count(work)
    };
    tidbench_child::progress();
    tidbench_heap::ignore(|| {
        std::thread::scope(|scope| {
            let thread = passing_thread().spawn_scoped(scope, life).map_err(Fault::no_thread)?;
            Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    })
}

/// A trial's table. It is boxed so that its own size is counted too.
#[inline(always)]
pub(super) fn prepared<T>(table: &Option<Box<T>>) -> &T {
    table.as_ref().expect("a pass starts with `prepare`")
}
