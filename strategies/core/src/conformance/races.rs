//! Loom models, on the strategy's real code. Strategies start tiny under `--cfg loom`, so that these
//! few ids make them grow.
#![allow(missing_docs, reason = "each test's name says what it shows")]

use crate::{Id, Strategy, Table};
use loom::cell::UnsafeCell;
use loom::sync::Arc;

/// A value that makes loom fail if it is read without its creation having happened before.
struct Watched(UnsafeCell<Id>);

// SAFETY: it is written only before it is shared, and loom checks that.
unsafe impl Sync for Watched {}

struct Shared<S: Strategy>(Table<Watched, S>);

impl<S: Strategy> Shared<S> {
    fn with(ids: &[Id]) -> Arc<Self> {
        let table = Self(Table::new());
        ids.iter().for_each(|&id| assert_eq!(table.create(id, id), id));
        Arc::new(table)
    }

    fn read(value: &Watched) -> Id {
        // SAFETY: as above.
        value.0.with(|content| unsafe { *content })
    }

    fn create(&self, id: Id, content: Id) -> Id {
        Self::read(self.0.get_or_create(id, || Watched(UnsafeCell::new(content))).unwrap())
    }

    fn get(&self, id: Id) -> Option<Id> {
        self.0.get(id).map(Self::read)
    }

    fn visited(&self) -> Vec<Id> {
        let mut ids = Vec::new();
        self.0.for_each(|id, value| {
            Self::read(value);
            ids.push(id);
        });
        ids.sort_unstable();
        ids
    }
}

/// Ids in order of creation: dense, scattered, dense away from 0, a stray before dense ones, and the reverse.
const ORDERS: [[Id; 4]; 5] =
    [[0, 1, 2, 4], [31, 1, 12, 22], [17, 23, 19, 31], [31, 1, 2, 3], [0, 1, 17, 3]];

fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 100_000;
    builder.check(model);
}

/// For each order, with its first two ids present: runs `left` against `right`, then `after`.
fn race<S: Strategy, L: 'static, R>(
    left: fn(&Shared<S>, [Id; 4]) -> L,
    right: fn(&Shared<S>, [Id; 4]) -> R,
    after: fn(&Shared<S>, [Id; 4], L, R),
) where
    R: 'static,
{
    for ids in ORDERS {
        check(3, move || {
            let table = Shared::<S>::with(&ids[..2]);
            let theirs = table.clone();
            let other = loom::thread::spawn(move || left(&theirs, ids));
            let right = right(&table, ids);
            after(&table, ids, other.join().unwrap(), right);
        });
    }
}

fn grow<S: Strategy>(table: &Shared<S>, ids: [Id; 4]) {
    ids[2..].iter().for_each(|&id| assert_eq!(table.create(id, id), id));
}

fn holds<S: Strategy>(table: &Shared<S>, ids: &[Id]) {
    ids.iter().for_each(|&id| assert_eq!(table.get(id), Some(id)));
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    assert_eq!(table.visited(), ids);
}

fn take<S: Strategy>(table: &Shared<S>, id: Id) {
    // SAFETY: no model uses an id, or visits, while it takes that id.
    assert!(unsafe { table.0.take_shared(id) }.is_some());
}

pub fn loom_racing_creators_agree<S: Strategy>() {
    race::<S, _, _>(
        |table, ids| table.create(ids[2], 1),
        |table, ids| table.create(ids[2], 2),
        |table, ids, left, right| assert!(left == right && table.get(ids[2]) == Some(left)),
    );
}

pub fn loom_the_first_creators_lose_nothing<S: Strategy>() {
    for ids in [[0, 17], [17, 31]] {
        check(3, move || {
            let table = Shared::<S>::with(&[]);
            let theirs = table.clone();
            let other = loom::thread::spawn(move || theirs.create(ids[0], ids[0]));
            table.create(ids[1], ids[1]);
            other.join().unwrap();
            holds(&table, &ids);
        });
    }
}

pub fn loom_no_reader_sees_a_creator_that_lost<S: Strategy>() {
    let ids = ORDERS[3];
    // With three threads one preemption reaches a late write, and two take many minutes.
    check(1, move || {
        let table = Shared::<S>::with(&ids[..2]);
        let (read, late) = (table.clone(), table.clone());
        let reader = loom::thread::spawn(move || read.get(ids[2]));
        let rival = loom::thread::spawn(move || late.create(ids[2], 1));
        let kept = table.create(ids[2], 2);
        assert!(reader.join().unwrap().is_none_or(|seen| seen == kept));
        assert_eq!(rival.join().unwrap(), kept);
    });
}

pub fn loom_growth_hides_nothing_from_a_reader<S: Strategy>() {
    let read = |table: &Shared<S>, ids: [Id; 4]| {
        assert_eq!(table.get(ids[0]), Some(ids[0]));
        assert!(table.get(ids[3]).is_none_or(|content| content == ids[3]));
    };
    race(grow, read, |table, ids, (), ()| holds(table, &ids));
}

pub fn loom_growth_loses_no_write<S: Strategy>() {
    race::<S, _, _>(
        |table, ids| table.create(ids[2], ids[2]),
        |table, ids| table.create(ids[3], ids[3]),
        |table, ids, _, _| holds(table, &ids),
    );
}

pub fn loom_a_visit_during_growth_sees_each_value_once<S: Strategy>() {
    race::<S, _, _>(
        grow,
        |table, _| table.visited(),
        |_, ids, (), visited| {
            assert!(visited.is_sorted_by(|a, b| a < b), "twice in {visited:?}");
            assert!(
                visited.contains(&ids[0]) && visited.contains(&ids[1]),
                "missing from {visited:?}"
            );
        },
    );
}

pub fn loom_a_value_taken_during_growth_stays_gone<S: Strategy>() {
    race::<S, _, _>(
        grow,
        |table, ids| take(table, ids[0]),
        |table, ids, (), ()| holds(table, &ids[1..]),
    );
}

pub fn loom_a_reused_slot_misleads_no_reader<S: Strategy>() {
    let replace = |table: &Shared<S>, ids: [Id; 4]| {
        take(table, ids[0]);
        table.create(ids[2], ids[2]);
    };
    let read = |table: &Shared<S>, ids: [Id; 4]| {
        assert!(table.get(ids[2]).is_none_or(|content| content == ids[2]));
        assert_eq!(table.get(ids[1]), Some(ids[1]));
    };
    race(replace, read, |table, ids, (), ()| holds(table, &ids[1..3]));
}
