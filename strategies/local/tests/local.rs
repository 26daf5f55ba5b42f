//! `ThreadLocal` through its public interface.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::panic::{catch_unwind, AssertUnwindSafe, RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::thread;
use tidstore_local::ThreadLocal;

/// Runs `work` on `count` threads, none of which exits until all have done it.
fn all_alive<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let (done, work) = (&Barrier::new(count), &work);
    thread::scope(|scope| {
        let threads =
            Vec::from_iter((0..count).map(|n| scope.spawn(move || (work(n), done.wait()).0)));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn sorted(values: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values
}

#[test]
fn a_value_is_made_once_and_a_failure_stores_nothing() {
    let mut table = ThreadLocal::new();
    assert_eq!(table.get_or_try(|| Err("no")), Err("no"));
    assert!(catch_unwind(|| table.get_or(|| panic!("as planned"))).is_err());
    assert_eq!((table.get(), table.iter().count()), (None, 0));

    assert_eq!([table.get_or(|| 1), table.get_or(|| 2), table.get_or_default()], [&1; 3]);
    assert_eq!(format!("{table:#?}"), "ThreadLocal { local_data: Some(1) }");
    table.clear();
    assert_eq!((table.get(), table.get_or_default()), (None, &0));
}

#[test]
fn a_value_that_the_initialiser_makes_is_the_one_kept() {
    let table = ThreadLocal::new();
    let outer = table.get_or(|| format!("outer, after {}", table.get_or(|| "inner".to_owned())));
    assert_eq!(outer, "inner");
    assert_eq!(Vec::from_iter(table), ["inner"]);
}

#[test]
fn every_iterator_gives_each_threads_value_once_and_knows_how_many() {
    let mut table = ThreadLocal::new();
    assert_eq!(all_alive(5, |n| *table.get_or(|| n)), [0, 1, 2, 3, 4]);
    assert_eq!(table.iter().size_hint(), (5, None));
    assert_eq!(sorted(table.iter().copied()), [0, 1, 2, 3, 4]);
    assert_eq!(table.iter_mut().skip(2).len(), 3);
    table.iter_mut().for_each(|value| *value *= 2);
    let values = table.into_iter();
    assert_eq!((values.len(), sorted(values)), (5, vec![0, 2, 4, 6, 8]));
}

#[test]
fn a_visit_sees_whole_values_while_threads_come_and_go() {
    let table = ThreadLocal::<Box<AtomicUsize>>::new();
    let total = || table.iter().map(|count| count.load(Relaxed)).sum::<usize>();
    thread::scope(|scope| {
        let waves = scope.spawn(|| {
            (0..100)
                .for_each(|_| drop(all_alive(4, |_| table.get_or_default().fetch_add(1, Relaxed))))
        });
        let mut seen = 0;
        while !waves.is_finished() {
            let before = std::mem::replace(&mut seen, total());
            assert!(before <= seen);
            thread::yield_now();
        }
    });
    assert_eq!(total(), 400);
    assert!(table.iter().count() < 100, "new threads take over the values of those that exited");
}

#[test]
fn each_value_is_dropped_once_even_if_one_panics() {
    struct Touchy(Arc<()>);
    impl Drop for Touchy {
        fn drop(&mut self) {
            assert_ne!(Arc::strong_count(&self.0), 4, "as planned");
        }
    }
    for take_one_first in [false, true] {
        let (witness, table) = (Arc::new(()), ThreadLocal::new());
        all_alive(5, |_| table.get_or(|| Touchy(witness.clone())));
        let end = || if take_one_first { drop(table.into_iter().next()) } else { drop(table) };
        assert!(catch_unwind(AssertUnwindSafe(end)).is_err());
        assert_eq!(Arc::strong_count(&witness), 1);
    }
}

#[test]
fn values_of_any_size_are_aligned_and_share_no_cache_line() {
    #[derive(Clone, Copy, PartialEq)]
    #[repr(align(32))]
    struct Wide(u8);
    #[derive(Clone, Copy, PartialEq)]
    #[repr(align(8192))]
    struct Huge<T>(T);

    fn check<T: Send + Sync + PartialEq>(make: impl Fn(u8) -> T + Sync) {
        let tables = [(); 20].map(|()| ThreadLocal::new());
        let held = all_alive(6, |n| {
            Vec::from_iter(tables.iter().map(|table| table.get_or(|| make(n as u8))))
        });
        let mut owners = HashMap::new();
        for (n, values) in held.into_iter().enumerate() {
            for value in values {
                let start = value as *const T as usize;
                assert!(*value == make(n as u8) && start % std::mem::align_of::<T>() == 0);
                let mut bytes = start..start + std::mem::size_of::<T>();
                assert!(bytes.all(|byte| *owners.entry(byte / 128).or_insert(n) == n));
            }
        }
    }
    check(|_| ());
    check(|n| n);
    check(|n| [n; 9]);
    check(|n| [n; 120]);
    check(|n| [n; 121]);
    check(Wide);
    check(Huge);
    check(|_| Huge(()));
}

#[test]
fn tables_stay_apart_when_there_are_very_many_and_when_they_replace_each_other() {
    let count = if cfg!(miri) { 50 } else { 70_000 };
    for _round in 0..2 {
        let tables = Vec::from_iter((0..count).map(|_| ThreadLocal::new()));
        all_alive(2, |thread| {
            for (n, table) in tables.iter().enumerate() {
                assert_eq!(
                    (table.get(), table.get_or(|| 2 * n + thread)),
                    (None, &(2 * n + thread))
                );
            }
            assert!(tables
                .iter()
                .enumerate()
                .all(|(n, table)| table.get() == Some(&(2 * n + thread))));
        });
        assert!(tables
            .into_iter()
            .enumerate()
            .all(|(n, table)| sorted(table) == [2 * n, 2 * n + 1]));
    }
}

#[test]
fn a_thread_local_destructor_can_use_a_table() {
    static USES: ThreadLocal<AtomicUsize> = ThreadLocal::new();
    static MOVED: AtomicUsize = AtomicUsize::new(0);

    struct LastUse(Cell<*const AtomicUsize>);
    impl Drop for LastUse {
        fn drop(&mut self) {
            let mine = USES.get_or_default();
            mine.fetch_add(1, Relaxed);
            MOVED.fetch_add(usize::from(!std::ptr::eq(mine, self.0.get())), Relaxed);
        }
    }
    thread_local!(static LAST: LastUse = const { LastUse(Cell::new(std::ptr::null())) });

    for _ in 0..100 {
        all_alive(3, |_| LAST.with(|last| last.0.set(USES.get_or_default())));
    }
    assert_eq!(USES.iter().map(|uses| uses.load(Relaxed)).sum::<usize>(), 300);
    assert!(USES.iter().count() < 100, "a late use strands no value");
    if cfg!(all(target_os = "linux", not(any(miri, tidstore_portable)))) {
        assert_eq!(MOVED.load(Relaxed), 0, "a thread keeps its value to the end");
    }
}

#[test]
#[allow(deprecated)]
fn it_has_the_traits_and_the_older_names_of_thread_local() {
    fn shared<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Default>() -> T {
        T::default()
    }
    let borrowed = String::from("not static");
    assert_eq!(
        *shared::<ThreadLocal<RefCell<&str>>>().get_or(|| RefCell::new(&borrowed)).borrow(),
        borrowed
    );

    let mut older = shared::<tidstore_local::CachedThreadLocal<Cell<u8>>>();
    older.get_or_default().set(7);
    assert_eq!(older.iter_mut().len(), 1);
    assert_eq!(Vec::from_iter(older), [Cell::new(7)]);
}
