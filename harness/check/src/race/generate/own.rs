//! Scenarios of own slots, and of the lifetimes of threads and tables.

use super::draft::Draft;
use crate::race::pattern::{Interruption, OwnRole};
use crate::race::scenario::{Op, Phase, TABLES};
use itertools::iproduct;

/// Threads with lower numbers race, or set the tables up.
const FIRST_BYSTANDER: usize = 3;

pub(super) fn write(draft: &mut Draft, roles: &[OwnRole]) {
    let tables = if draft.claims.singleton { 1 } else { draft.pick(&[1, 1, 2]) };
    (0..tables).for_each(|table| _ = draft.add((Phase::Before, 0), table, Op::Create));

    let crowd = draft.pick(&draft.terrain.crowds).saturating_sub(draft.pick(&[0, 0, 1, 2]));
    let bystanders = FIRST_BYSTANDER..FIRST_BYSTANDER + crowd + draft.pick(&[0, 0, 0, 1, 2, 3]);
    let returners_first = draft.one_in(2);
    if returners_first {
        take_slots_early(draft, roles, tables);
    }
    bystanders.clone().for_each(|thread| _ = draft.add((Phase::Before, thread), 0, Op::Own));
    if !returners_first {
        take_slots_early(draft, roles, tables);
    }
    // Those beyond the crowd leave slots that can be reused.
    bystanders
        .clone()
        .skip(crowd)
        .for_each(|thread| _ = draft.add((Phase::Before, thread), 0, Op::Exit));

    for (index, &role) in roles.iter().enumerate() {
        play(draft, draft.cast(index), role, tables);
    }
    if draft.interruption == Some(Interruption::Fork) {
        if draft.one_in(2) {
            draft.add((Phase::Before, 0), 0, Op::Own);
        }
        draft.add((Phase::Racing, 0), 0, Op::Fork);
    }

    let newcomers = bystanders.end..bystanders.end + draft.rng.usize(1..=3);
    let survivors = (0..FIRST_BYSTANDER).filter(|&thread| draft.has(|step| step.thread == thread));
    let reviewers =
        Vec::from_iter(survivors.chain(bystanders.clone().take(2)).chain(bystanders.last()));
    for thread in
        reviewers.iter().copied().chain(newcomers.clone()).chain(reviewers.clone()).chain(newcomers)
    {
        (0..tables).for_each(|table| _ = draft.add((Phase::After, thread), table, Op::Own));
    }
    if draft.claims.visits_own {
        draft.add((Phase::After, 0), 0, Op::Visit);
    }
}

fn take_slots_early(draft: &mut Draft, roles: &[OwnRole], tables: usize) {
    for (index, role) in roles.iter().enumerate() {
        let early = (Phase::Before, draft.cast(index).1);
        let count = match role {
            OwnRole::Returns => tables,
            OwnRole::Exits if !draft.one_in(4) => tables,
            OwnRole::Destroys | OwnRole::Visits if draft.one_in(2) => tables,
            // The thread is known to the process, but is new to the first table.
            OwnRole::Arrives if tables > 1 && draft.one_in(2) => {
                draft.add(early, 1, Op::Own);
                0
            }
            _ => 0,
        };
        (0..count).for_each(|table| _ = draft.add(early, table, Op::Own));
    }
}

fn play(draft: &mut Draft, player: (Phase, usize), role: OwnRole, tables: usize) {
    let table = draft.rng.usize(..tables);
    match role {
        OwnRole::Arrives | OwnRole::Returns => {
            for table in [0, table, 0].into_iter().take(draft.pick(&[1, 1, 2, 3])) {
                draft.add(player, table, Op::Own);
            }
        }
        OwnRole::Exits => {
            if !draft.has(|step| step.thread == player.1 && step.op == Op::Own) {
                draft.add(player, table, Op::Own);
            }
            draft.add(player, 0, Op::Exit);
        }
        OwnRole::Destroys => {
            let is_destroyed = (0..tables).rev().any(|table| draft.add(player, table, Op::Destroy));
            if is_destroyed
                && !draft.claims.singleton
                && draft.one_in(2)
                && draft.add(player, TABLES - 1, Op::Create)
            {
                draft.add(player, TABLES - 1, Op::Own);
            }
        }
        OwnRole::Visits => _ = draft.add(player, 0, Op::Visit),
    }
}

pub(super) fn write_first_tables(draft: &mut Draft) {
    draft.scenario.fresh_process = true;
    let racers = draft.rng.usize(2..=TABLES);
    let own_slots = draft.scenario.own_slots;
    let store = |thread: usize| if own_slots { Op::Own } else { Op::Set(thread as u64) };
    let load = |thread: usize| if own_slots { Op::Own } else { Op::Get(thread as u64) };
    for thread in 0..racers {
        draft.add((Phase::Racing, thread), thread, Op::Create);
        if !draft.one_in(3) {
            draft.add((Phase::Racing, thread), thread, store(thread));
        }
        if draft.one_in(6) {
            draft.add((Phase::Racing, thread), thread, Op::Destroy);
        }
    }
    for (thread, table) in iproduct!(0..=racers, 0..racers) {
        draft.add((Phase::After, thread), table, load(thread));
        draft.add((Phase::After, thread), table, store(thread));
    }
    for (thread, table) in iproduct!(0..=racers, 0..racers) {
        draft.add((Phase::After, thread), table, load(thread));
    }
}
