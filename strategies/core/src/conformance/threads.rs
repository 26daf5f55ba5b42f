//! The contract on real threads.
#![allow(missing_docs, reason = "each test's name says what it shows")]

use super::behaviour::dense;
use crate::subject::{self, Store};
use crate::{Id, Recycled, Strategy, Table, thread};
use std::collections::{HashMap, HashSet};
use std::ptr;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const ROUNDS: usize = 20;

/// Dense ids with scattered ones among them, as far as `S` takes them.
fn mixed_ids<S: Strategy>() -> Vec<Id> {
    let scattered = |n: Id| if n.is_multiple_of(2) { 10_000 + n * 37 } else { n << 40 };
    dense::<S>(3000).flat_map(|n| [n, scattered(n)]).filter(|&id| id <= S::MAX_ID).collect()
}

/// Those ids, starting further along in every round.
fn each_round<S: Strategy>() -> impl Iterator<Item = Vec<Id>> {
    (0..ROUNDS).map(|round| {
        let mut ids = mixed_ids::<S>();
        let further = round * ids.len() / ROUNDS + round % 2;
        ids.rotate_left(further);
        ids
    })
}

/// Runs `work` on `count` threads that start together.
fn together<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let (start, work) = (&Barrier::new(count), &work);
    std::thread::scope(|scope| {
        let spawn = |n| {
            scope.spawn(move || {
                start.wait();
                work(n)
            })
        };
        Vec::from_iter((0..count).map(spawn))
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

pub fn racing_creators_agree<S: Strategy>() {
    for ids in each_round::<S>() {
        let table = Table::<usize, S>::new();
        let seen = together(3, |n| {
            Vec::from_iter(ids.iter().map(|&id| *table.get_or_create(id, || n).unwrap()))
        });
        let kept = Vec::from_iter(ids.iter().map(|&id| *table.get(id).unwrap()));
        assert!(seen.iter().all(|values| *values == kept));
    }
}

pub fn growth_hides_nothing_from_readers_and_visitors<S: Strategy>() {
    for ids in each_round::<S>() {
        let (table, created) = (Table::<Id, S>::new(), AtomicUsize::new(0));
        let grow = || {
            for &id in &ids {
                let outcome = table.get_or_create(id, || id);
                created.fetch_add(1, SeqCst);
                assert_eq!(outcome, Ok(&id));
            }
        };
        let watch = || loop {
            let present = &ids[..created.load(SeqCst)];
            let mut visited = HashSet::new();
            table.for_each(|id, &value| assert!(id == value && visited.insert(id), "id {id}"));
            for id in present {
                assert!(visited.contains(id) && table.get(*id) == Some(id), "id {id}");
            }
            if present.len() == ids.len() {
                break;
            }
        };
        together(2, |n| if n == 0 { grow() } else { watch() });
    }
}

pub fn taking_one_id_disturbs_no_other<S: Strategy>() {
    let (ids, table) = (mixed_ids::<S>(), Table::<Id, S>::new());
    together(3, |n| {
        let ours = Vec::from_iter(ids.iter().copied().skip(n).step_by(3));
        for wave in ours.chunks(50).cycle().take(10 * ROUNDS) {
            table.fill(wave.iter().copied(), |id| id).unwrap();
            for &id in wave {
                // SAFETY: only this thread uses this id, and nobody visits.
                assert_eq!(unsafe { table.take_shared(id) }, Some(id));
                assert_eq!(table.get(id), None);
            }
        }
    });
    table.for_each(|id, _| panic!("id {id} was taken"));
}

pub fn own_values_outlive_threads_and_share_no_cache_line<S: Strategy>() {
    let tables = [(); 40].map(|()| Table::<Id, S>::new());
    let neighbours = Table::<Id, S>::new();
    let line = |value: &Id| ptr::from_ref(value).addr() / 128;
    let all_running = Barrier::new(8);
    let ids = together(8, |_| {
        for (table, n) in tables.iter().zip(dense::<S>(40).cycle()) {
            assert_eq!(table.get_own(), None);
            assert_eq!(table.own(thread::id), Ok(&thread::id()));
            assert_eq!(table.get_own(), Some(&thread::id()));
            neighbours.get_or_create(n, || n).unwrap();
        }
        all_running.wait();
        thread::id()
    });
    let mut owners = HashMap::new();
    for (table, &id) in tables.iter().flat_map(|table| ids.iter().map(move |id| (table, id))) {
        let value = table.get(id).unwrap();
        assert!(*value == id && *owners.entry(line(value)).or_insert(id) == id);
    }
    neighbours.for_each(|_, value| assert!(!owners.contains_key(&line(value))));
}

pub fn a_harness_can_bind_ids_for_its_own_calls_alone<S: Strategy>() {
    let [measured, other] = [(); 2].map(|()| Table::<Id, S>::new());
    measured.fill([S::MAX_ID], |id| id).unwrap();
    together(1, |_| {
        assert_eq!(measured.get_own(), None, "a thread with no id yet owns nothing");
        let both = |new| (measured.with_own(|| new, |&value| value), other.own(|| new).copied());
        assert_eq!([both(0), both(1)], [(Ok(0), Ok(0)); 2]);
        subject::thread::bind(S::MAX_ID);
        assert_eq!([both(2), both(3)], [(Ok(S::MAX_ID), Ok(0)); 2]);
    });
}

pub fn only_a_table_that_recycles_ids_passes_values_on<S: Strategy>() {
    const THREADS: usize = 300;
    let unique = Table::<AtomicUsize, S>::new();
    let recycled = Table::<AtomicUsize, S, Recycled>::with_ids();
    for _ in 0..THREADS {
        together(1, |_| {
            for uses in 0..3 {
                assert_eq!(unique.own(AtomicUsize::default).unwrap().fetch_add(1, SeqCst), uses);
                recycled.own(AtomicUsize::default).unwrap().fetch_add(1, SeqCst);
            }
        });
    }
    let (mut values, mut uses) = (0, 0);
    recycled.for_each(|_, count| (values, uses) = (values + 1, uses + count.load(SeqCst)));
    // The tests that run beside this one take and return ids too.
    assert!(values < THREADS / 2 && uses == 3 * THREADS, "{values} values, {uses} uses");
}

pub fn own_slots_keep_to_their_table_and_end_when_taken<S: Strategy>() {
    for round in 0..3 {
        let mut tables = Vec::from_iter((0..100).map(|_| Table::<usize, S>::new()));
        for _ in 0..3 {
            (round..).zip(&tables).for_each(|(n, table)| assert_eq!(table.own(|| n), Ok(&n)));
        }
        for (n, table) in (round..).zip(&mut tables) {
            let taken = if n % 2 == 0 {
                table.take(thread::id())
            } else {
                table.drain().next().map(|(_, n)| n)
            };
            assert_eq!((taken, table.get_own()), (Some(n), None));
            assert_eq!((table.own(|| 0), table.get_own()), (Ok(&0), Some(&0)));
        }
    }
}
