//! The contract as one thread sees it.
#![allow(missing_docs, reason = "each test's name says what it shows")]

use crate::{Group, Id, Refusal, Strategy, Table};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

/// The first `count` ids, or as many as `S` takes.
pub(super) fn dense<S: Strategy>(count: Id) -> std::ops::RangeInclusive<Id> {
    0..=S::MAX_ID.min(count - 1)
}

pub fn extreme_ids_are_stored_or_refused<S: Strategy>() {
    let table = Table::<Id, S>::new();
    let around_powers = (2..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
    let ids = Vec::from_iter(around_powers.chain([Id::MAX, 0, 1]));
    for &id in &ids {
        assert_eq!(table.get(id), None, "id {id} before it was created");
        let expected =
            if id <= S::MAX_ID { Ok(&id) } else { Err(Refusal::PastLimit { id, max: S::MAX_ID }) };
        assert_eq!(table.get_or_create(id, || id), expected);
    }
    for id in ids {
        assert_eq!(table.get(id), (id <= S::MAX_ID).then_some(&id));
    }
    table.for_each(|id, &value| assert_eq!(id, value));
}

pub fn values_keep_their_address<S: Strategy>() {
    let table = Table::<Id, S>::new();
    let first =
        Vec::from_iter(dense::<S>(70_000).map(|id| table.get_or_create(id, || id).unwrap()));
    for (id, value) in (0..).zip(first) {
        assert!(*value == id && ptr::eq(value, table.get(id).unwrap()), "id {id}");
    }
}

pub fn an_initialiser_may_panic<S: Strategy>() {
    let table = Table::<u8, S>::new();
    assert!(
        catch_unwind(AssertUnwindSafe(|| table.get_or_create(0, || panic!("as planned")))).is_err()
    );
    assert_eq!(table.get(0), None);
    assert_eq!(table.get_or_create(0, || 7), Ok(&7));
}

pub fn an_initialiser_or_visitor_may_use_the_table<S: Strategy>() {
    let table = Table::<Id, S>::new();
    let outer = table.get_or_create(0, || {
        table.fill(dense::<S>(20), |id| id).unwrap();
        99
    });
    assert_eq!(outer, Ok(&0), "the value published first stays");

    let mut visited = Vec::new();
    table.for_each(|id, _| {
        visited.push(id);
        table.fill(dense::<S>(2000), |id| id).unwrap();
    });
    visited.retain(|&id| id < 20);
    visited.sort_unstable();
    assert_eq!(visited, Vec::from_iter(dense::<S>(20)));
}

pub fn each_value_is_dropped_once<S: Strategy>() {
    let witness = Rc::new(());
    let alive = || Rc::strong_count(&witness) - 1;
    let mut table = Table::<Rc<()>, S>::new();
    let count = dense::<S>(1000).count();

    table.fill(dense::<S>(1000), |_| witness.clone()).unwrap();
    assert!(table.take(0).is_some() && table.take(0).is_none());
    assert_eq!(alive(), count - 1);
    let loses = || table.get_or_create(0, || witness.clone()).unwrap().clone();
    table.get_or_create(0, loses).unwrap();
    assert_eq!(alive(), count);
    assert!(table.drain().next().is_some());
    assert_eq!(alive(), 0);
    table.fill(dense::<S>(1000), |_| witness.clone()).unwrap();
    drop(table);
    assert_eq!(alive(), 0);
}

pub fn a_panicking_drop_spares_no_other_value<S: Strategy>() {
    struct Touchy(Rc<()>);
    impl Drop for Touchy {
        fn drop(&mut self) {
            assert_ne!(Rc::strong_count(&self.0), 10, "as planned");
        }
    }
    let (witness, table) = (Rc::new(()), Table::<Touchy, S>::new());
    table.fill(dense::<S>(20), |_| Touchy(witness.clone())).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| drop(table))).is_err());
    assert_eq!(Rc::strong_count(&witness), 1);
}

pub fn values_of_any_size_and_alignment_fit<S: Strategy>() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(256))]
    struct Aligned<T>(T);

    fn round_trip<T: Copy + PartialEq + std::fmt::Debug, S: Strategy>(make: impl Fn(u8) -> T) {
        let mut table = Table::<T, S>::new();
        table.fill(dense::<S>(200), |id| make(id as u8)).unwrap();
        table.for_each(|_, value| assert!(ptr::from_ref(value).is_aligned()));
        dense::<S>(200).for_each(|id| assert_eq!(table.take(id), Some(make(id as u8))));
    }
    round_trip::<_, S>(|_| ());
    round_trip::<_, S>(|n| n);
    round_trip::<_, S>(|n| [u64::from(n); 11]);
    round_trip::<_, S>(|n| [n; 5000]);
    round_trip::<_, S>(Aligned);
    round_trip::<_, S>(|_| Aligned(()));
}

pub fn a_group_is_finalised_once_before_any_drop<S: Strategy>() {
    struct Noted(Arc<Mutex<Vec<&'static str>>>);
    impl Drop for Noted {
        fn drop(&mut self) {
            self.0.lock().unwrap().push("dropped");
        }
    }
    for take_first in [false, true] {
        let log = Arc::new(Mutex::new(Vec::new()));
        let mut group = Group::new([Table::<Noted, S>::new(), Table::new()], |tables| {
            tables.iter().for_each(|table| table.get(0).unwrap().0.lock().unwrap().push("written"));
        });
        group.iter().for_each(|table| table.fill([0], |_| Noted(log.clone())).unwrap());
        if take_first {
            group.finalised()[1].take(0);
        }
        drop(group);
        assert_eq!(*log.lock().unwrap(), ["written", "written", "dropped", "dropped"]);
    }
}
