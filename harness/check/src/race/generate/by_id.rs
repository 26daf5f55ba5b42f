//! Scenarios of gets, sets, clears and visits.

use super::draft::Draft;
use crate::race::paths::Path;
use crate::race::pattern::{IdRole, Interruption, Start};
use crate::race::scenario::{Op, Phase};
use itertools::Itertools;
use std::collections::VecDeque;
use tidstore::Id;

const FIRST: (Phase, usize) = (Phase::Before, 0);
/// More writes than any scenario takes from a path.
const LOOK_AHEAD: usize = 24;
/// Enough writes that one is likely to need the lock of an interrupted call, in a table with many locks.
const SWEEP: usize = 300;

struct Ids {
    /// The few ids that the race is about, and whether each has a value by now.
    contested: Vec<(Id, bool)>,
    /// The writes that take the table further.
    upcoming: VecDeque<Op>,
}

impl Ids {
    fn note(&mut self, write: Op) {
        let Some(id) = write.written_id() else { return };
        self.contested.retain(|&(other, _)| other != id);
        self.contested.push((id, write == Op::Set(id)));
    }
}

pub(super) fn write(draft: &mut Draft, start: Start, roles: &[IdRole]) {
    draft.scenario.fresh_process |= start == Start::NewProcess;
    draft.add(FIRST, 0, Op::Create);
    let mut ids = match start {
        Start::TurningPoint => {
            let (path, point) = turning_point(draft);
            before(draft, path, point)
        }
        Start::Leap => before_a_leap(draft),
        Start::FewIds | Start::NewProcess => with_few_ids(draft, start),
    };
    // Writers go first, so that readers can ask for what they write.
    for (index, &role) in
        roles.iter().enumerate().sorted_by_key(|(_, role)| **role == IdRole::Reads)
    {
        let player = draft.cast(index);
        if start != Start::NewProcess && player.0 == Phase::Racing && draft.one_in(4) {
            // The thread has used the table before, and may have cached something.
            let (id, _) = draft.pick(&ids.contested);
            draft.add((Phase::Before, player.1), 0, Op::Get(id));
        }
        if role == IdRole::Exits {
            for role in [IdRole::Mixes, IdRole::Grows, IdRole::Reads] {
                play(draft, &mut ids, (Phase::Before, player.1), role);
            }
        }
        if role == IdRole::Toggles {
            toggle(draft, &mut ids, player);
            continue;
        }
        let lengths: &[usize] = match role {
            IdRole::Exits | IdRole::Destroys => &[1],
            _ if draft.interruption.is_some() => &[1, 1, 2, 3],
            IdRole::Reads => &[1, 1, 2, 3],
            IdRole::Visits => &[1],
            // One call that is stopped, and several during the stop, is the commonest shape.
            _ if index == 0 => &[1, 1, 1, 2, 2, 3, 4],
            _ => &[1, 2, 2, 3, 3, 4, 4, 5],
        };
        for _ in 0..draft.pick(lengths) {
            play(draft, &mut ids, player, role);
        }
    }
    if draft.interruption == Some(Interruption::Fork) {
        draft.add((Phase::Racing, 0), 0, Op::Fork);
    }
    let sweeper = match draft.interruption {
        Some(Interruption::Fork) => Some((Phase::After, 0)),
        Some(Interruption::Signal) if roles.last() == Some(&IdRole::Grows) => Some(draft.cast(1)),
        _ => None,
    };
    if let Some(sweeper) = sweeper.filter(|_| draft.one_in(2)) {
        ids.upcoming.drain(..).for_each(|write| _ = draft.add(sweeper, 0, write));
    }
    review(draft, &mut ids, roles.len());
}

fn prefill(draft: &mut Draft, path: usize, writes: usize) -> Ids {
    let path = &draft.terrain.paths[path];
    let (done, upcoming) = path.writes.split_at(writes);
    let ahead = if draft.interruption.is_some() { SWEEP } else { LOOK_AHEAD };
    draft.scenario.prefill = done.to_vec();
    draft.scenario.prefill_accesses = path.accesses.get(writes).copied().unwrap_or(0);
    let mut ids =
        Ids { contested: Vec::new(), upcoming: upcoming.iter().copied().take(ahead).collect() };
    if !done.is_empty() {
        draft.add(FIRST, 0, Op::Prefill);
        for _ in 0..draft.rng.usize(1..=4) {
            let recent = &done[done.len().saturating_sub(6)..];
            let choices = [
                done[0],
                draft.pick(recent),
                draft.pick(recent),
                draft.pick(done),
                draft.pick(done),
            ];
            let id = draft.pick(&choices).id();
            done.iter()
                .rfind(|write| write.id() == id)
                .into_iter()
                .for_each(|&write| ids.note(write));
        }
    }
    ids
}

/// A path, and how many of its writes leave the table just before something unusual.
fn turning_point(draft: &mut Draft) -> (usize, usize) {
    let path = draft.rng.usize(..draft.terrain.paths.len());
    let points = &draft.terrain.paths[path].turning_points;
    // Small tables show most of what large ones do, and their schedules cost less.
    let point =
        draft.pick(points).min(draft.pick(points)).saturating_sub(draft.pick(&[0, 0, 0, 1, 1, 2]));
    (path, point)
}

/// Threads seldom arrive in the order of their ids, so a small step often races with several at once.
fn before_a_leap(draft: &mut Draft) -> Ids {
    let (path, point) = turning_point(draft);
    let point = if draft.one_in(2) { 0 } else { point };
    let mut ids = before(draft, path, point);
    let Path { writes, turning_points, .. } = &draft.terrain.paths[path];
    let later = turning_points.iter().filter(|&&later| later > point + 1);
    let leaps = later.map(|&later| writes[later]).filter(|write| matches!(write, Op::Set(_)));
    let leaps = leaps.collect_vec();
    for _ in 0..draft.rng.usize(1..=2).min(leaps.len()) {
        // Short leaps cost less.
        let leap = leaps[draft.rng.usize(..leaps.len()).min(draft.rng.usize(..leaps.len()))];
        ids.upcoming.retain(|&write| write != leap);
        ids.upcoming.insert(draft.rng.usize(..=ids.upcoming.len().min(2)), leap);
    }
    ids
}

fn before(draft: &mut Draft, path: usize, point: usize) -> Ids {
    let mut ids = prefill(draft, path, point);
    if ids.contested.is_empty() || draft.one_in(3) {
        // An id that has no value yet, and that no upcoming write will give one first.
        let spare = ids.upcoming.pop_back().and_then(Op::id).unwrap_or(0);
        ids.note(Op::Clear(spare));
    }
    ids
}

fn with_few_ids(draft: &mut Draft, start: Start) -> Ids {
    let path = draft.rng.usize(..draft.terrain.paths.len());
    let writes = &draft.terrain.paths[path].writes;
    let is_crowded = start == Start::FewIds && draft.one_in(4);
    let crowd = if is_crowded { draft.rng.usize(..writes.len().min(100)) } else { 0 };
    let mut ids = prefill(draft, path, crowd);
    let mut pool = match draft.terrain.collisions.len() {
        groups @ 1.. if draft.one_in(2) => {
            draft.terrain.collisions[draft.rng.usize(..groups)].clone()
        }
        _ => ids.upcoming.drain(..ids.upcoming.len().min(6)).filter_map(Op::id).unique().collect(),
    };
    if !draft.one_in(3) {
        draft.rng.shuffle(&mut pool);
    }
    let later = pool.split_off(draft.rng.usize(2..=4).min(pool.len()));
    later.into_iter().for_each(|id| ids.upcoming.push_front(Op::Set(id)));
    let share = if start == Start::NewProcess { 0 } else { draft.pick(&[0, 2, 2, 3, 4]) };
    for id in pool {
        ids.note(Op::Clear(id));
        if draft.rng.u8(..4) < share {
            draft.add(FIRST, 0, Op::Set(id));
            ids.note(Op::Set(id));
            if draft.one_in(6) && draft.add(FIRST, 0, Op::Clear(id)) {
                ids.note(Op::Clear(id));
            }
        }
    }
    ids
}

fn toggle(draft: &mut Draft, ids: &mut Ids, player: (Phase, usize)) {
    let is_free = |id| !draft.has(|step| step.races() && step.op.written_id() == Some(id));
    let mut own = ids.contested.iter().copied().filter(|&(id, _)| is_free(id)).collect_vec();
    own.extend(
        ids.upcoming
            .iter()
            .filter(|write| matches!(write, Op::Set(_)))
            .filter_map(|write| Some((write.id()?, false)))
            .take(1),
    );
    draft.rng.shuffle(&mut own);
    own.truncate(draft.pick(&[2, 2, 3]));
    let mut last = 0;
    for _ in 0..draft.rng.usize(3..=5).min(5 * own.len()) {
        // It mostly moves on to another id, as a set and a clear of one id undo each other.
        last = if draft.one_in(4) {
            last
        } else {
            (last + draft.rng.usize(1..own.len().max(2))) % own.len()
        };
        let (id, has_value) = &mut own[last];
        let write = if *has_value { Op::Clear(*id) } else { Op::Set(*id) };
        if draft.add(player, 0, write) {
            *has_value = !*has_value;
            ids.note(write);
        }
    }
    ids.upcoming.retain(|write| own.iter().all(|&(id, _)| write.id() != Some(id)));
}

/// Adds one call, or none if the rules forbid each that it draws.
fn play(draft: &mut Draft, ids: &mut Ids, player: (Phase, usize), role: IdRole) {
    const DRAWS: usize = 4;
    for _ in 0..DRAWS {
        // Going back to an id that was written a moment ago is what recycles a node or a slot.
        let recent = if role != IdRole::Reads && draft.one_in(2) { 2 } else { usize::MAX };
        let (id, has_value) =
            draft.pick(&ids.contested[ids.contested.len().saturating_sub(recent)..]);
        let by_others = draft.scenario.steps.iter().filter(|step| step.races());
        let written = by_others.filter_map(|step| step.op.written_id()).collect_vec();
        let op = match role {
            IdRole::Mixes => {
                use IdRole::{Grows, Reads, Rewrites, Visits};
                let role =
                    draft.pick(&[Reads, Reads, Grows, Grows, Rewrites, Rewrites, Rewrites, Visits]);
                let is_costly =
                    role == Visits && draft.terrain.has_costly_visits && !draft.one_in(4);
                return play(draft, ids, player, if is_costly { Reads } else { role });
            }
            IdRole::Reads if !written.is_empty() && draft.one_in(2) => {
                Op::Get(draft.pick(&written))
            }
            IdRole::Reads => Op::Get(id),
            IdRole::Exits => Op::Exit,
            IdRole::Destroys => Op::Destroy,
            IdRole::Visits => {
                // What this thread has just written, its visit must show.
                if player.0 == Phase::Racing && draft.one_in(2) {
                    play(draft, ids, player, IdRole::Grows);
                }
                Op::Visit
            }
            IdRole::Grows if !draft.claims.is_plugin && !written.is_empty() && draft.one_in(5) => {
                Op::Set(draft.pick(&written))
            }
            IdRole::Grows => ids.upcoming.pop_front().unwrap_or(Op::Set(id)),
            IdRole::Rewrites if has_value && draft.one_in(2) => Op::Clear(id),
            IdRole::Rewrites if has_value && draft.one_in(2) => Op::Set(id),
            IdRole::Rewrites if draft.one_in(4) => ids.upcoming.pop_front().unwrap_or(Op::Set(id)),
            IdRole::Rewrites | IdRole::Toggles => Op::Set(id),
        };
        if draft.add(player, 0, op) {
            return ids.note(op);
        }
    }
}

/// Looks at what the race left, and uses the table a little more, as damage may take that to show.
fn review(draft: &mut Draft, ids: &mut Ids, racers: usize) {
    let interruption = draft.interruption;
    let reviewer = match interruption {
        // A thread that the forked child starts.
        Some(Interruption::Fork) if draft.one_in(2) => racers + 1,
        None if !draft.has(|step| step.op == Op::Exit) => draft.rng.usize(..racers),
        _ => 0,
    };
    let reviewer = (Phase::After, reviewer);
    for _ in 0..2 {
        ids.contested
            .clone()
            .into_iter()
            .for_each(|(id, _)| _ = draft.add(reviewer, 0, Op::Get(id)));
        for write in ids.upcoming.drain(..ids.upcoming.len().min(2)).collect_vec() {
            if draft.add(reviewer, 0, write) {
                ids.note(write);
            }
        }
    }
    ids.contested.clone().into_iter().for_each(|(id, _)| _ = draft.add(reviewer, 0, Op::Get(id)));
    if !draft.terrain.has_costly_visits || draft.one_in(6) {
        draft.add(reviewer, 0, Op::Visit);
    }
    if !draft.scenario.prefill.is_empty() {
        draft.add(reviewer, 0, Op::GetPrefilled);
    }
}
