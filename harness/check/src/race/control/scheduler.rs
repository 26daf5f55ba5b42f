//! Decides which of a scenario's threads runs. It only keeps the books; `threads` acts on them.

use super::log::Log;
use super::record::{Event, Happening, Preemption, QUANTUM, Record};
use crate::race::history::Reply;
use crate::race::scenario::{Op, Phase, Step};
use crate::table::Answers;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Instant;

/// A thread that has run this many accesses in a row lets others run, in case it is waiting for them.
const TIME_SLICE: u64 = 200_000;

/// A thread's wait on a futex.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub(super) address: usize,
    pub(super) value: u32,
    pub(super) deadline: Option<Instant>,
    pub(super) is_woken: bool,
    pub(super) has_timed_out: bool,
}

impl Wait {
    pub(super) fn has_changed(&self) -> bool {
        // SAFETY: the thread is waiting on this word, as it would be in the kernel.
        unsafe { AtomicU32::from_ptr(self.address as *mut u32) }.load(SeqCst) != self.value
    }
}

#[derive(Default)]
pub(super) struct Thread {
    pub(super) handle: Option<libc::pthread_t>,
    /// The steps that it has yet to finish, the next one last. A handler's are not among them.
    steps: Vec<usize>,
    /// The step that it is in, and how many accesses that has made.
    pub(super) inside: Option<(usize, u64)>,
    pub(super) wait: Option<Wait>,
}

pub(super) struct Scheduler {
    pub(super) record: &'static mut Record,
    pub(super) log: Log,
    pub(super) answers: &'static Answers,
    steps: Vec<Step>,
    is_done: Vec<bool>,
    first_undone: usize,
    pub(super) threads: Vec<Thread>,
    /// The threads, from the highest priority to the lowest.
    priorities: Vec<usize>,
    pub(super) current: usize,
    preemptions: Vec<Preemption>,
    pub(super) ignored_yields: u32,
    pub(super) has_own_threads: bool,
    /// The positions in the log up to which accesses have been counted, at which the current thread
    /// began to run, and at which it was last looked at for spinning.
    counted: u64,
    slice_start: u64,
    looked_at: u64,
    /// The position at which a step last began or ended, or a thread last waited.
    pub(super) busy_since: u64,
    /// How often threads have yielded or waited since a step last ended, and since when.
    pub(super) idle_turns: u64,
    pub(super) idle_since: Option<Instant>,
}

impl Scheduler {
    pub(super) fn new(
        record: &'static mut Record,
        answers: &'static Answers,
        steps: &[Step],
        thread_count: usize,
    ) -> Self {
        let mut threads = Vec::from_iter((0..thread_count).map(|_| Thread::default()));
        for (index, step) in
            steps.iter().enumerate().rev().filter(|(_, step)| step.phase != Phase::Handler)
        {
            threads[step.thread].steps.push(index);
        }
        let schedule = record.schedule;
        let mut priorities = Vec::from_iter(0..thread_count);
        let rank = |thread: &usize| schedule.priorities.iter().position(|ranked| ranked == thread);
        priorities.sort_by_key(|thread| rank(thread).unwrap_or(usize::MAX));
        Self {
            // SAFETY: the search waits while this process runs.
            log: unsafe { Log::new(record.log.as_mut_ptr()) },
            steps: steps.to_vec(),
            is_done: vec![false; steps.len()],
            first_undone: 0,
            threads,
            priorities,
            current: 0,
            preemptions: schedule.preemptions.into_iter().flatten().collect(),
            ignored_yields: schedule.ignored_yields,
            has_own_threads: record.settings.has_own_threads,
            counted: 0,
            slice_start: 0,
            looked_at: 0,
            busy_since: 0,
            idle_turns: 0,
            idle_since: None,
            record,
            answers,
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.first_undone == self.steps.len()
    }

    /// The step that `thread` is in, or will take next.
    pub(super) fn next_step(&self, thread: usize) -> Option<usize> {
        self.threads[thread].steps.last().copied()
    }

    /// The next step of the current thread's signal handler.
    pub(super) fn next_handler_step(&self) -> Option<usize> {
        let is_pending = |&index: &usize| {
            self.steps[index].lane() == (self.current, true) && !self.is_done[index]
        };
        (self.first_undone..self.steps.len())
            .take_while(|&index| self.steps[index].races())
            .find(is_pending)
    }

    pub(super) fn is_racing(&self, thread: usize) -> bool {
        let has_begun = || self.steps[self.first_undone].phase != Phase::Before;
        self.next_step(thread)
            .is_some_and(|index| self.steps[index].phase == Phase::Racing && has_begun())
    }

    pub(super) fn can_run(&self, thread: usize) -> bool {
        match self.threads[thread].wait {
            Some(wait) => wait.is_woken || wait.has_timed_out,
            None => {
                self.threads[thread].inside.is_some()
                    || self.next_step(thread) == Some(self.first_undone)
                    || self.is_racing(thread)
                    || self
                        .steps
                        .get(self.first_undone)
                        .is_some_and(|step| step.lane() == (thread, true))
            }
        }
    }

    pub(super) fn choose(&self) -> Option<usize> {
        self.priorities.iter().copied().find(|&thread| self.can_run(thread))
    }

    /// Gives the current thread the lowest priority, and `first` the highest.
    pub(super) fn demote(&mut self, first: Option<usize>) {
        let rank =
            |priorities: &[usize], thread| priorities.iter().position(|&other| other == thread);
        if let Some(rank) = rank(&self.priorities, self.current) {
            self.priorities[rank..].rotate_left(1);
        }
        if let Some(rank) = first.and_then(|first| rank(&self.priorities, first)) {
            self.priorities[..=rank].rotate_right(1);
        }
    }

    /// Ends the waits that the table's own threads or the clock have ended.
    pub(super) fn poll_waits(&mut self) {
        for wait in self.threads.iter_mut().filter_map(|thread| thread.wait.as_mut()) {
            wait.is_woken |= self.has_own_threads && wait.has_changed();
            wait.has_timed_out |= wait.deadline.is_some_and(|deadline| deadline <= Instant::now());
        }
    }

    /// Wakes up to `most` threads that wait on `address`, and says how many there were.
    pub(super) fn wake(&mut self, address: usize, most: usize) -> usize {
        let waits = self.threads.iter_mut().filter_map(|thread| thread.wait.as_mut());
        let sleeping = waits.filter(|wait| wait.address == address && !wait.is_woken);
        sleeping.take(most).map(|wait| wait.is_woken = true).count()
    }

    /// Puts the latest accesses down to the current thread's step, and returns that step's count.
    pub(super) fn count_accesses(&mut self) -> u64 {
        let position = self.log.position();
        let new = position - std::mem::replace(&mut self.counted, position);
        self.record.accesses = position;
        self.answers.advance();
        self.threads[self.current].inside.as_mut().map_or(0, |(_, accesses)| {
            *accesses += new;
            *accesses
        })
    }

    /// Lets the current thread run on to its next preemption, or for a quantum.
    pub(super) fn allow_accesses(&mut self) {
        let made = self.count_accesses();
        let step = self.threads[self.current].inside.map(|(step, _)| step);
        let due = self.preemptions.iter().filter(|preemption| Some(preemption.step) == step);
        let until_preempted =
            due.map(|preemption| preemption.access.saturating_sub(made + 1)).min();
        let until_looked_at = (self.looked_at + QUANTUM as u64).saturating_sub(self.counted);
        self.log.allow(until_preempted.unwrap_or(u64::MAX).min(until_looked_at));
    }

    /// The preemption that is due at or before this access of `step`.
    pub(super) fn take_preemption(&mut self, step: usize, access: u64) -> Option<Preemption> {
        let is_due =
            |preemption: &Preemption| preemption.step == step && preemption.access <= access;
        self.preemptions.iter().position(is_due).map(|at| self.preemptions.remove(at))
    }

    /// Once in each quantum: whether the current thread is going round a loop that changes nothing.
    pub(super) fn is_spinning(&mut self) -> bool {
        let is_due = self.counted >= self.looked_at + QUANTUM as u64;
        if is_due {
            self.looked_at = self.counted;
        }
        is_due && self.log.shows_spinning()
    }

    pub(super) fn has_worked_too_long(&self) -> bool {
        self.counted.saturating_sub(self.busy_since) > self.record.settings.longest_call
    }

    pub(super) fn has_used_its_slice(&self) -> bool {
        self.counted > self.slice_start + TIME_SLICE
    }

    pub(super) fn start_slice(&mut self, thread: usize) {
        self.count_accesses();
        (self.current, self.slice_start, self.looked_at) = (thread, self.counted, self.counted);
    }

    /// Records an event of the current thread's step, and returns its number.
    pub(super) fn note(&mut self, what: Happening) -> usize {
        let step = self.threads[self.current].inside.map_or(0, |(step, _)| step);
        self.record.add(Event { position: self.log.position(), step, what });
        self.record.events().len() - 1
    }

    pub(super) fn begin(&mut self, step: usize) {
        self.count_accesses();
        self.threads[self.current].inside = Some((step, 0));
        (self.looked_at, self.busy_since) = (self.counted, self.counted);
        self.note(Happening::Began);
    }

    pub(super) fn end(&mut self, step: usize, reply: Reply) {
        self.count_accesses();
        self.note(Happening::Ended(reply));
        self.threads[self.current].inside = None;
        self.threads[self.current].steps.pop_if(|next| *next == step);
        (self.idle_turns, self.idle_since, self.busy_since) = (0, None, self.counted);
        self.mark_done(step);
    }

    fn mark_done(&mut self, step: usize) {
        self.is_done[step] = true;
        while self.is_done.get(self.first_undone) == Some(&true) {
            self.first_undone += 1;
        }
    }

    /// In a forked child: drops the steps of every other thread that had started or was to race, and
    /// calls `lost` with each. Tables are not destroyed there, as a lost thread may have been in one.
    pub(super) fn lose_other_threads(&mut self, lost: impl Fn(usize)) {
        for thread in 0..self.threads.len() {
            let is_lost = thread != self.current
                && (self.threads[thread].handle.is_some() || self.is_racing(thread));
            for at in (0..self.threads[thread].steps.len()).rev() {
                let step = self.threads[thread].steps[at];
                if is_lost || self.steps[step].op == Op::Destroy {
                    self.threads[thread].steps.remove(at);
                    self.mark_done(step);
                }
            }
            if is_lost {
                (self.threads[thread].inside, self.threads[thread].wait) = (None, None);
                lost(thread);
            }
        }
    }
}
