//! Each adapter does what its peer claims.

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
    both(ShardedSlab);
    both(ThreadLocal);
}
