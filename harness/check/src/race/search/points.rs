//! Finds where a preemption could have changed a run.
//!
//! Stopping a thread matters just before an access that conflicts with a later one by another thread:
//! they touch the same memory, and one of them writes. Keeping to those leaves few schedules to try.

use super::stretches::{Stretch, stretches};
use crate::race::control::{Happening, RACERS, Record};
use crate::race::scenario::{Phase, Scenario};
use crate::translate::Access;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::ops::Range;

const WORD: usize = 8;
/// How many times in one step an instruction that conflicts with nothing is a point all the same, as
/// other threads may take other paths once this one has been stopped.
const UNCONTESTED_TIMES: u32 = 2;

/// A place where a thread can be preempted.
pub(super) struct Point {
    pub(super) step: usize,
    /// As in a preemption.
    pub(super) access: u64,
    /// The same for points in the same code that conflict with the same code.
    pub(super) key: u64,
    pub(super) conflicts: bool,
    /// Which racing threads had yet to finish.
    pub(super) unfinished: [bool; RACERS],
}

/// What the threads did later in the run than the access that is being looked at.
#[derive(Default)]
struct Later {
    /// For each word that anybody wrote, and each thread: the instructions that next read and wrote it.
    words: FxHashMap<usize, [[usize; 2]; RACERS]>,
    /// A thread, memory that it used in bulk, and whether it wrote.
    bulk: Vec<(usize, Range<usize>, bool)>,
    unfinished: [bool; RACERS],
}

fn words(access: Access) -> Range<usize> {
    match access.bytes() {
        0 => 0..0,
        bytes => access.address / WORD..access.address.saturating_add(bytes).div_ceil(WORD),
    }
}

impl Later {
    /// Notes the access, and returns an instruction of another thread that conflicts with it.
    fn rival(&mut self, thread: usize, access: Access) -> Option<usize> {
        let in_bulk = |(other, range, writes): &(usize, Range<usize>, bool)| {
            *other != thread && (*writes || access.writes()) && range.contains(&access.address)
        };
        let mut rival = self.bulk.iter().any(in_bulk).then_some(1);
        for word in words(access) {
            let Some(users) = self.words.get_mut(&word) else { continue };
            for (_, [reader, writer]) in
                users.iter().enumerate().filter(|(other, _)| *other != thread)
            {
                let conflicting = [*writer, if access.writes() { *reader } else { 0 }];
                rival = rival.or(conflicting.into_iter().find(|&instruction| instruction != 0));
            }
            users[thread][usize::from(access.writes())] = access.instruction();
        }
        rival
    }
}

/// The points that come after the run's last preemption, in no order.
pub(super) fn points(record: &Record, scenario: &Scenario, after: u64) -> Vec<Point> {
    const MOST_BULK: usize = 16;
    let mut racing = stretches(record, scenario.steps.len());
    racing.retain(|stretch| {
        scenario.steps[stretch.event.step].phase == Phase::Racing && stretch.event.position >= after
    });
    let mut later = Later::default();
    for access in
        racing.iter().flat_map(|stretch| stretch.accesses).filter(|access| access.writes())
    {
        later.words.extend(words(*access).map(|word| (word, Default::default())));
    }
    let (mut points, mut times) = (Vec::new(), FxHashMap::<(usize, usize), u32>::default());
    // A conflict inside the C library is charged to the last access before the call into it.
    let mut carried = [None; RACERS];
    for Stretch { event, earlier, accesses } in racing.iter().rev() {
        let (step, thread) = (event.step, scenario.steps[event.step].thread);
        later.unfinished[thread] = true;
        for (index, &access) in accesses.iter().enumerate().rev() {
            carried[thread] = later.rival(thread, access).or(carried[thread]);
            if access.is_in_c_library() {
                continue;
            }
            let (rival, times) =
                (carried[thread].take(), times.entry((step, access.instruction())).or_default());
            *times += 1;
            if rival.is_some() || *times <= UNCONTESTED_TIMES {
                // Calls into a library share one stub, so the access before it tells them apart.
                let before = index.checked_sub(1).map(|index| accesses[index].instruction());
                let key =
                    FxBuildHasher.hash_one((access.instruction(), before, rival, (*times).min(3)));
                let access = earlier + index as u64 + 1;
                points.push(Point {
                    step,
                    access,
                    key,
                    conflicts: rival.is_some(),
                    unfinished: later.unfinished,
                });
            }
        }
        let bulk = match event.what {
            Happening::Bulk { start, bytes, writes } => {
                Some((start..start.saturating_add(bytes), writes))
            }
            Happening::Freed { start, bytes } => Some((start..start + bytes, true)),
            Happening::Began => {
                let op = std::mem::discriminant(&scenario.steps[step].op);
                let conflicts = step > 0
                    && scenario.steps[step - 1].lane() == (thread, false)
                    && scenario.steps[step - 1].races();
                points.push(Point {
                    step,
                    access: 0,
                    key: FxBuildHasher.hash_one(op),
                    conflicts,
                    unfinished: later.unfinished,
                });
                None
            }
            _ => None,
        };
        if let Some((range, writes)) = bulk {
            carried[thread] = carried[thread].or(Some(1));
            later.bulk.truncate(MOST_BULK - 1);
            later.bulk.insert(0, (thread, range, writes));
        }
    }
    points
}

/// The first access to a block after its release during the race: the step, and the instruction.
///
/// The C library is left out, as its string functions read a little past their bounds on purpose.
pub(super) fn use_after_free(record: &Record, scenario: &Scenario) -> Option<(usize, u64)> {
    record.events().iter().find(|event| matches!(event.what, Happening::Freed { .. }))?;
    let mut freed = std::collections::BTreeMap::new();
    let (mut lowest, mut highest) = (usize::MAX, 0);
    stretches(record, scenario.steps.len()).iter().find_map(|stretch| {
        if let Happening::Freed { start, bytes } = stretch.event.what {
            freed.insert(start, start + bytes);
            (lowest, highest) = (lowest.min(start), highest.max(start + bytes));
        }
        let is_freed = |address: usize| {
            (lowest..highest).contains(&address)
                && freed.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
        };
        let is_misuse = |access: &Access| {
            access.bytes() > 0 && !access.is_in_c_library() && is_freed(access.address)
        };
        let index = stretch.accesses.iter().position(is_misuse)?;
        Some((stretch.event.step, stretch.accesses[index].instruction() as u64))
    })
}
