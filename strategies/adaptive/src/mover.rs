//! Moving values on to the next generation, one thread at a time.

use crate::chain::Chain;
use crate::generation::{Generation, Growth};
use std::sync::atomic::{AtomicBool, compiler_fence};
use std::{mem, ptr};
use tidstore::raw::sync::Ordering::{Acquire, Relaxed, Release, SeqCst};
use tidstore::raw::sync::{AtomicPtr, AtomicU32, UNDER_LOOM};
use tidstore::raw::{Slot, State, Value, forks};
use tidstore::{Id, Refusal, const_unless_loom};

/// Fresh pages, slots of an array and entries of a map that one call deals with: each a few
/// microseconds' work.
const PAGE_BATCH: usize = 8;
const ARRAY_BATCH: usize = if UNDER_LOOM { 2 } else { 2048 };
const MAP_BATCH: usize = if UNDER_LOOM { 3 } else { 256 };

/// Entries whose memory one call gives back: 256 KiB.
const DISCARD_BATCH: usize = 1 << 14;

const NOBODY: u32 = 0;

/// A number that differs from [`NOBODY`], and from that of every process that this one was forked from.
fn this_process() -> u32 {
    forks() + 1
}

thread_local! {
    /// Turns that this thread has or is trying for, in any table. Signal handlers leave it as it was.
    static TURNS: std::sync::atomic::AtomicU32 = const { std::sync::atomic::AtomicU32::new(0) };
}

/// Returns the count from before.
fn count_turn(change: i32) -> u32 {
    compiler_fence(SeqCst);
    let before = TURNS.with(|turns| turns.load(Relaxed));
    TURNS.with(|turns| turns.store(before.wrapping_add_signed(change), Relaxed));
    compiler_fence(SeqCst);
    before
}

/// The right to move values.
pub(crate) struct Mover {
    /// The process whose thread holds it. After a fork that thread is gone, unless it forked in a
    /// signal handler, and the child takes over; every step can be repeated.
    holder: AtomicU32,
    /// The oldest generation that is not discarded. Null stands for the first.
    oldest_kept: AtomicPtr<Generation>,
    /// That generation is partly discarded. Only the mover uses it, so loom need not see it.
    discarding: AtomicBool,
}

impl Mover {
    const_unless_loom! {
        pub(crate) fn new() -> Self {
            Self { holder: AtomicU32::new(NOBODY), oldest_kept: AtomicPtr::new(ptr::null_mut()), discarding: AtomicBool::new(false) }
        }
    }

    /// `None` if another thread has the turn, or the code that this signal handler interrupted.
    pub(crate) fn try_turn<'a>(&'a self, chain: &'a Chain) -> Option<Turn<'a>> {
        let interrupted_one = count_turn(1) > 0;
        let (process, holder) = (this_process(), self.holder.load(Relaxed));
        let is_free = holder == NOBODY || holder != process && !interrupted_one;
        let taken =
            is_free && self.holder.compare_exchange(holder, process, Acquire, Relaxed).is_ok();
        if !taken {
            count_turn(-1);
        }
        taken.then(|| Turn { mover: self, chain })
    }
}

/// While this lives, no other thread moves, removes or discards anything.
pub(crate) struct Turn<'a> {
    mover: &'a Mover,
    chain: &'a Chain,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.mover.holder.store(NOBODY, Release);
        count_turn(-1);
    }
}

impl Turn<'_> {
    /// Does one batch of the work that growth has left, and returns whether more is to be done now. If
    /// the batch fails for want of memory, the work waits for the next creation.
    pub(crate) fn advance(&self, growth: Growth) -> bool {
        let Some(mut current) = self.chain.current() else { return false };
        let is_discarding = || self.mover.discarding.load(Relaxed);
        match current.next.get() {
            _ if is_discarding() => self.discard_retired(),
            Some(new) if new.bring_in(PAGE_BATCH) => match move_batch(current, new, growth) {
                Ok(true) => {
                    self.set_current(new, false);
                    mem::replace(&mut current, new).retire();
                    self.discard_retired();
                }
                Ok(false) => {}
                Err(_) => {
                    self.set_current(current, false);
                    return false;
                }
            },
            _ => {}
        }
        let has_more = is_discarding() || current.next.get().is_some();
        self.set_current(current, has_more);
        has_more
    }

    fn set_current(&self, generation: &Generation, is_busy: bool) {
        // SAFETY: `advance` passes the current generation or its successor, and we have the turn.
        unsafe { self.chain.set_current(generation, is_busy) };
    }

    /// Discards one batch. What is pinned now is left for the next growth.
    fn discard_retired(&self) {
        let Mover { oldest_kept, discarding, .. } = self.mover;
        // SAFETY: it is null or in the chain.
        let oldest = unsafe { oldest_kept.load(Relaxed).as_ref() }.or(self.chain.first.get());
        let is_gone =
            |generation: &Generation| generation.is_idle() && generation.discard(DISCARD_BATCH);
        if let Some(kept) =
            oldest.and_then(|oldest| oldest.chain().find(|generation| !is_gone(generation)))
        {
            oldest_kept.store(ptr::from_ref(kept).cast_mut(), Relaxed);
            discarding.store(kept.is_idle(), Relaxed);
        }
    }

    /// Takes the value of `id` out of every generation that a later call can reach.
    pub(crate) fn remove(&self, id: Id) -> Option<Value> {
        let (mut removed, mut last) = (None, None);
        for generation in self.chain.current()?.chain() {
            // A slot that was copied on is closed, as the mover will not come back to it.
            if let Some(slot) = generation.slot(id).filter(|slot| slot.get().is_some()) {
                if let Some(earlier) = last.replace(slot).filter(|&earlier| !ptr::eq(earlier, slot))
                {
                    earlier.set(State::Closed);
                }
                removed = slot.get();
            }
        }
        last?.set(State::Empty);
        removed
    }
}

/// Whether `old` has now been moved entirely.
fn move_batch(old: &Generation, new: &Generation, growth: Growth) -> Result<bool, Refusal> {
    let array = if new.array_ids() == old.array_ids() { &[] } else { old.array() };
    let mut moved = old.writes.moved.load(Relaxed);

    let slots = array.iter().skip(moved).take(ARRAY_BATCH);
    let ids = old.id(moved as Id)..old.array_ids().end;
    moved += slots.len();
    let (new_array, new_first) = (new.array(), new.array_ids().start);
    for (slot, id) in slots.zip(ids) {
        if let Some(value) = value_or_close(slot) {
            // What `receive` would do, without looking the array up for each value.
            match new_array.get(id.wrapping_sub(new_first) as usize) {
                Some(to) => to.set(State::Full(value)),
                None => new.receive(id, value, growth)?,
            }
        }
    }
    if let Some(first) = moved.checked_sub(array.len()) {
        for entry in old.map.iter().skip(first).take(MAP_BATCH) {
            if let Some(id) = old.seal(entry)
                && let Some(value) = value_or_close(&entry.slot)
            {
                new.receive(id, value, growth)?;
            }
            moved += 1;
        }
    }
    old.writes.moved.store(moved, Relaxed);
    Ok(moved == array.len() + old.map.len())
}

/// A full slot stays as it is, and right, for readers who have not yet seen the successor.
#[inline]
fn value_or_close(slot: &Slot) -> Option<Value> {
    slot.get().or_else(|| slot.offer(State::Closed).value())
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_child_takes_over_a_turn_unless_its_own_thread_has_it() {
        let (mover, chain) = (Mover::new(), Chain::new());
        let as_after_fork = || mover.holder.store(this_process() + 1, Relaxed);

        let interrupted = mover.try_turn(&chain).unwrap();
        as_after_fork();
        assert!(mover.try_turn(&chain).is_none());
        drop(interrupted);

        as_after_fork();
        assert!(mover.try_turn(&chain).is_some());
    }
}
