//! Each adapter does what its peer claims.

use std::sync::Arc;
use tidstore::subject::{Store, Subject};
use tidstore_peers::*;

fn exercise(table: impl Store<u64>, subject: &impl Subject) {
    let about = subject.about();
    assert_eq!(table.with_own(|| 1, |&value| value), Ok(1));
    assert_eq!(table.with_own(|| 2, |&value| value), Ok(1));
    let mut expected = vec![1];
    if about.by_id {
        assert_eq!(table.with(tidstore::thread::id(), |&value| value), Some(1));
        assert_eq!(table.with(500, |_| ()), None);
        assert_eq!(table.with_or_create(500, || 7, |&value| value), Ok(7));
        assert_eq!(table.with(u64::MAX, |_| ()), None);
        expected.push(7);
    }
    let mut visited = Vec::new();
    table.for_each(|_, &value| visited.push(value));
    visited.sort_unstable();
    assert_eq!(visited, expected, "{}", about.name);
    // SAFETY: no other thread has the table.
    assert!(!about.remove || unsafe { table.remove(500) && !table.remove(500) });
}

#[test]
fn both_kinds_of_table_of_every_peer() {
    fn both(subject: impl Subject) {
        exercise(subject.store(2), &subject);
        exercise(subject.own_store(2), &subject);
    }
    both(Boxcar);
    both(DashMap);
    both(Papaya);
    both(RwLockVec);
    both(Scc);
    both(SccIndex);
    both(ShardedSlab);
    both(ThreadLocal);
}

#[test]
fn the_recorded_versions_are_the_ones_that_the_manifest_pins() {
    let manifest: toml::Table = include_str!("../Cargo.toml").parse().unwrap();
    for (peer, recorded) in VERSIONS {
        let (name, version) = recorded.split_once(' ').unwrap();
        let dependency = &manifest["dependencies"][name];
        let pinned = dependency.get("version").unwrap_or(dependency);
        assert_eq!(pinned.as_str().unwrap(), format!("={version}"), "{peer}");
    }
}

#[test]
fn papaya_takes_ids_that_differ_only_in_their_top_bits() {
    let table = Papaya.store(0);
    for n in 0..1000 {
        assert_eq!(table.with_or_create(n << 48 | 5, || n, |&value| value), Ok(n));
    }
}

#[test]
fn racing_creators_in_boxcar_share_one_value_which_is_dropped_once() {
    let (table, token) = (Boxcar.store::<Arc<()>>(0), Arc::new(()));
    let create_all =
        || (0..1000).for_each(|id| table.with_or_create(id, || token.clone(), |_| ()).unwrap());
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(create_all))));
    assert_eq!(Arc::strong_count(&token), 1 + 1000);
    drop(table);
    assert_eq!(Arc::strong_count(&token), 1);
}
