//! Learns where a table grows and which ids collide in it, from the code and memory that its calls use.

use super::stretches::stretches;
use super::trial::{Failure, trial};
use crate::claims::Claims;
use crate::race::control::{Happening, Runner, Schedule, Settings};
use crate::race::history::Reply;
use crate::race::paths::{Path, Terrain, standard_writes};
use crate::race::scenario::{Op, Phase, Scenario, Step};
use crate::translate::Access;
use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;
use tidstore::Id;

/// Enough threads to outgrow the usual first chunk of own slots.
const MOST_LIVE_THREADS: usize = 132;
const MOST_IDS_COMPARED: usize = 2500;
/// A visit with more accesses than this takes longer than the rest of a schedule.
const COSTLY_VISIT: u64 = 20_000;
/// No call of an ordinary table makes this many accesses.
const LONGEST_CALL: u64 = 1 << 25;
/// For the first visit, which may walk a large reserved array.
const LONGEST_VISIT: u64 = 1 << 30;

/// What one call of a survey did.
struct Seen {
    is_refused: bool,
    accesses: Vec<Access>,
}

pub(super) struct Survey<'r, 'c> {
    pub(super) runner: &'r mut Runner<'c>,
    pub(super) settings: Settings,
    /// Whether the table took any value.
    pub(super) has_accepted: bool,
}

type Surveyed<T> = Result<T, Box<Failure>>;

impl Survey<'_, '_> {
    pub(super) fn terrain(
        &mut self,
        rng: &mut Rng,
        claims: &Claims,
        by_id: bool,
        own_slots: bool,
    ) -> Surveyed<Terrain> {
        let mut terrain = Terrain::default();
        self.settings.longest_call = LONGEST_VISIT;
        if claims.visit {
            let store = if by_id { Op::Set(1) } else { Op::Own };
            self.run(!by_id, [(0, store), (0, Op::Visit)].into_iter())?;
            terrain.has_costly_visits = self.runner.record().accesses > COSTLY_VISIT;
        }
        self.settings.longest_call = LONGEST_CALL.max(16 * self.runner.record().accesses);
        if by_id {
            for writes in standard_writes(rng, claims.remove, !claims.fills_gaps) {
                terrain.paths.extend(self.path(writes)?);
            }
            terrain.collisions = self.collisions(rng, &terrain.paths)?;
        }
        if own_slots {
            let seen = self.run(true, (1..=MOST_LIVE_THREADS).map(|thread| (thread, Op::Own)))?;
            self.has_accepted |= seen.iter().any(|call| !call.is_refused);
            terrain.crowds = turning_points(&seen);
            // Most races need no crowd, and are quickest without one.
            terrain.crowds.extend(vec![0; terrain.crowds.len()]);
        }
        Ok(terrain)
    }

    /// Makes the calls in turn on a new table, for as long as the log has room.
    fn run(
        &mut self,
        own_slots: bool,
        calls: impl Iterator<Item = (usize, Op)>,
    ) -> Surveyed<Vec<Seen>> {
        let steps = [(0, Op::Create)].into_iter().chain(calls).map(|(thread, op)| Step {
            phase: Phase::Before,
            thread,
            table: 0,
            op,
        });
        let scenario = Scenario {
            own_slots,
            fresh_process: true,
            steps: steps.collect(),
            ..Scenario::default()
        };
        trial(
            self.runner,
            &scenario,
            Schedule::default(),
            Settings { stops_when_full: true, ..self.settings },
        )?;
        let record = self.runner.record();
        self.settings.has_own_threads |= record.started_a_thread;
        let ended = record.events().iter().filter_map(|event| match event.what {
            Happening::Ended(reply) => {
                Some(Seen { is_refused: reply == Reply::Refused, accesses: Vec::new() })
            }
            _ => None,
        });
        let mut seen = ended.collect_vec();
        for stretch in stretches(record, scenario.steps.len()) {
            let own_code = stretch.accesses.iter().filter(|access| !access.is_in_c_library());
            seen.get_mut(stretch.event.step)
                .into_iter()
                .for_each(|call| call.accesses.extend(own_code.clone()));
        }
        Ok(seen.into_iter().skip(1).collect())
    }

    /// The writes that the table accepts, and the first few that it refuses.
    fn path(&mut self, writes: Vec<Op>) -> Surveyed<Option<Path>> {
        const REFUSALS_KEPT: usize = 4;
        let seen = self.run(false, writes.iter().map(|&write| (0, write)))?;
        let is_accepted = writes
            .iter()
            .zip(&seen)
            .any(|(write, call)| matches!(write, Op::Set(_)) && !call.is_refused);
        self.has_accepted |= is_accepted;
        let mut refusals = 0;
        let kept = writes.into_iter().zip(seen).filter(|(_, call)| {
            refusals += usize::from(call.is_refused);
            !call.is_refused || refusals <= REFUSALS_KEPT
        });
        let (writes, seen): (Vec<_>, Vec<_>) = kept.unzip();
        let accesses = seen
            .iter()
            .scan(0, |sum, call| Some(std::mem::replace(sum, *sum + call.accesses.len() as u64)));
        Ok(is_accepted.then(|| Path {
            turning_points: turning_points(&seen),
            accesses: accesses.collect(),
            writes,
        }))
    }

    /// Ids collide if looking for them in a nearly empty table reads the same addresses.
    fn collisions(&mut self, rng: &mut Rng, paths: &[Path]) -> Surveyed<Vec<Vec<Id>>> {
        const GROUPS: usize = 32;
        const MEMBERS: usize = 6;
        let ids = paths
            .iter()
            .take(2)
            .flat_map(|path| path.writes.iter().take(MOST_IDS_COMPARED))
            .filter_map(|write| write.id());
        let ids = ids.unique().collect_vec();
        let Some((&first, ids)) = ids.split_first() else { return Ok(Vec::new()) };
        let calls = [Op::Set(first)].into_iter().chain(ids.iter().copied().map(Op::Get));
        let seen = self.run(false, calls.map(|op| (0, op)))?;
        let place = |call: &Seen| {
            let mut addresses = FxHasher::default();
            call.accesses.iter().for_each(|access| addresses.write_usize(access.address));
            addresses.finish()
        };
        let mut groups = FxHashMap::<u64, Vec<Id>>::default();
        ids.iter()
            .zip(&seen[1..])
            .for_each(|(&id, call)| groups.entry(place(call)).or_default().push(id));
        let mut groups =
            groups.into_values().filter(|group| group.len() > 1).sorted().collect_vec();
        rng.shuffle(&mut groups);
        groups.truncate(GROUPS);
        groups.iter_mut().for_each(|group| group.truncate(MEMBERS));
        Ok(groups)
    }
}

/// The first call, and the first few calls to run each instruction that few calls run.
fn turning_points(calls: &[Seen]) -> Vec<usize> {
    const FIRST_FEW: usize = 4;
    let mut users = FxHashMap::<usize, Vec<usize>>::default();
    for (index, call) in calls.iter().enumerate() {
        for access in &call.accesses {
            let users = users.entry(access.instruction()).or_default();
            if users.last() != Some(&index) {
                users.push(index);
            }
        }
    }
    let rare = users.values().filter(|users| users.len() <= calls.len() * 2 / 3);
    rare.flat_map(|users| users.iter().copied().take(FIRST_FEW))
        .chain([0])
        .sorted()
        .dedup()
        .collect()
}
