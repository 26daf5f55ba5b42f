#![doc = include_str!("../README.md")]
//!
//! # How it grows
//!
//! A table is a chain of generations, each an array and a map. One rule holds throughout: **an id's
//! value is in its first slot along the chain that is not closed.** Creation is one exchange on that
//! slot. A generation that is out of room gets a successor; then one thread at a time, the mover,
//! copies its values on and closes its empty slots, a batch per call. When that is done the
//! successor becomes current, and the old map's memory goes back. Lookups and visits take turns as the
//! mover too, so that growth ends even if creation does. Nobody but a remover waits for the mover: if
//! it is interrupted, the chain merely stays longer.

mod chain;
mod generation;
mod mover;
mod shape;
mod visit;

use chain::Chain;
use generation::{Generation, Growth};
use mover::{Mover, Turn};
use tidstore::raw::sync::yield_now;
use tidstore::raw::{State, Value};
use tidstore::{Id, Ids, Refusal, Strategy, Unique, const_unless_loom};

/// A table on [`Adaptive`].
pub type Table<T, I = Unique> = tidstore::Table<T, Adaptive, I>;

const_unless_loom! {
    /// An empty table, also for a `static`. It takes no memory until it has a value.
    pub fn table<T>() -> Table<T> {
        table_with_ids()
    }
}

const_unless_loom! {
    /// The same, for a table whose own slots follow the policy `I`.
    pub fn table_with_ids<T, I: Ids>() -> Table<T, I> {
        // SAFETY: a new strategy is empty.
        unsafe { Table::with_ids_on(Adaptive::new()) }
    }
}

/// An array for dense ids and a map for the rest.
pub struct Adaptive {
    chain: Chain,
    mover: Mover,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self::new()
    }
}

impl Adaptive {
    const_unless_loom! {
        fn new() -> Self {
            Self { chain: Chain::new(), mover: Mover::new() }
        }
    }

    /// The value of `id` if it is in the current generation, and easily found there.
    #[inline(always)]
    fn get_current(&self, id: Id) -> Option<Value> {
        let current = self.chain.at_rest()?;
        let value = current.likely_value(id)?;
        // As in `Chain::settled`, the answer counts only if the generation is still current.
        self.chain.is_at_rest_in(current).then_some(value)
    }

    #[cold]
    #[inline(never)]
    fn get_slowly(&self, id: Id) -> Option<Value> {
        let value = self.chain.settled(|start| start.find(id))??;
        // A miss does not help, as the creation that usually follows it will.
        if let Some(turn) = self.turn_if_needed() {
            turn.advance(Growth::Forbidden);
        }
        Some(value)
    }

    /// The mover's turn, if it has work left and nobody else is at it.
    #[inline]
    fn turn_if_needed(&self) -> Option<Turn<'_>> {
        self.chain.at_rest().is_none().then(|| self.mover.try_turn(&self.chain))?
    }

    #[cold]
    #[inline(never)]
    fn finish_growth(&self) {
        if let Some(turn) = self.chain.first.get().and_then(|_| self.turn_if_needed()) {
            while turn.advance(Growth::Forbidden) {}
        }
    }

    #[inline(never)]
    fn publish_slowly(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        if self.chain.first.get().is_none() {
            self.chain.first.fill(Generation::first_for(id)?)?;
        }
        // If an earlier walk stored `value` in time, it has been moved on, and the next one finds it.
        let winner =
            self.chain.settled(|start| start.publish(id, value)).expect("there is a generation")?;
        let has_work = self.chain.at_rest().is_none_or(|current| current.next.get().is_some());
        if let Some(turn) = has_work.then(|| self.mover.try_turn(&self.chain)).flatten() {
            turn.advance(Growth::Allowed);
        }
        Ok(winner)
    }
}

// SAFETY: by the rule in the crate's documentation. A slot is decided by one exchange from empty,
// all threads walk the chain in the same order, and slots order what is published through them. What
// happens in a discarded map counts for nothing, by `Chain::settled`.
unsafe impl Strategy for Adaptive {
    const NAME: &'static str = "adaptive";
    const ABOUT: &'static str =
        "the default: an array where ids are dense and a map elsewhere, lock-free";
    const CACHE_OWN: bool = true;

    #[inline(always)]
    fn get(&self, id: Id) -> Option<Value> {
        let found = match self.chain.array.slot(id) {
            Some(slot) => slot.get(),
            None => {
                // This path is common too. It is marked cold because a jump matters less to a hash
                // lookup than to an array lookup.
                std::hint::cold_path();
                self.get_current(id)
            }
        };
        found.or_else(|| {
            std::hint::cold_path();
            let absent = self.chain.array.slot(id).is_some_and(|slot| slot.state() == State::Empty);
            if absent { None } else { self.get_slowly(id) }
        })
    }

    #[inline]
    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        // Arrays are never discarded, so a value stored here needs no second look.
        match self.chain.array.slot(id).map(|slot| slot.offer(State::Full(value))) {
            Some(State::Full(winner)) => Ok(winner),
            _ => self.publish_slowly(id, value),
        }
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.get(id)?;
        let turn = loop {
            match self.mover.try_turn(&self.chain) {
                Some(turn) => break turn,
                None => yield_now(),
            }
        };
        turn.remove(id)
    }

    #[inline]
    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        if self.chain.at_rest().is_none() {
            self.finish_growth();
        }
        visit::all(&self.chain, &mut each);
    }
}
