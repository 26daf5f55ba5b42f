//! The tables that must hear of one thread's exit.

use crate::slot::Slot;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Weak;

/// Exit hooks may use tables that have hooks in turn. This many rounds of that are followed.
const ROUNDS: usize = 16;

/// A table that must hear of a thread's exit.
pub trait ExitHook: Send + Sync {
    /// Called on the exiting thread, which still has its slots. It may be called when nothing is due.
    fn on_exit(&self);
}

type Queue = VecDeque<(Weak<dyn ExitHook>, Option<Slot>)>;

/// Hooks in the order of their adding. Both the hooks and the global allocator may add more at any time.
#[derive(Default)]
pub(crate) struct Hooks(Cell<Queue>);

impl Hooks {
    fn with<R>(&self, change: impl FnOnce(&mut Queue) -> R) -> R {
        let mut queue = self.0.take();
        let result = change(&mut queue);
        self.0.replace(queue).into_iter().for_each(|(hook, slot)| self.add(hook, slot));
        result
    }

    pub(crate) fn add(&self, hook: Weak<dyn ExitHook>, slot: Option<Slot>) {
        self.with(|queue| {
            if queue.len() == queue.capacity() {
                // Dropped tables are weeded out only when the queue would grow, so adding takes constant
                // time on average.
                queue.retain(|(hook, _)| hook.strong_count() > 0);
                queue.reserve(queue.len());
            }
            queue.push_back((hook, slot));
        });
    }

    /// Calls the hooks. The queue keeps its memory: freeing it could use a table, and so add a hook again.
    pub(crate) fn run(&self) {
        for _round in 0..ROUNDS {
            let due = self.with(|queue| queue.len());
            if due == 0 {
                break;
            }
            let hooks = (0..due).filter_map(|_| self.with(Queue::pop_front));
            hooks.filter_map(|(hook, _)| hook.upgrade()).for_each(|hook| hook.on_exit());
        }
    }

    /// Withdraws the slots whose hooks have not run. This neither waits nor allocates.
    pub(crate) fn withdraw_slots(&self) {
        self.with(|queue| queue.iter().filter_map(|(_, slot)| *slot).for_each(Slot::withdraw));
    }
}
