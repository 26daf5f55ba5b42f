//! `WithExitHook`.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, OnceLock};
use std::thread;
use tidstore_local::WithExitHook;

fn on_new_thread(work: impl FnOnce() + Send) {
    thread::scope(|scope| scope.spawn(work).join().unwrap());
}

#[test]
fn the_hook_runs_once_for_each_thread_that_used_the_table() {
    static SEEN: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let table = WithExitHook::new(|value: &Cell<usize>| SEEN.lock().unwrap().push(value.take()));
    for n in 1..=200 {
        on_new_thread(|| {
            assert_eq!([table.get_or_default().replace(n), table.get_or_default().get()], [0, n])
        });
        on_new_thread(|| assert_eq!(table.get(), None));
    }
    assert_eq!(*SEEN.lock().unwrap(), Vec::from_iter(1..=200));
    assert!(
        table.into_values().len() < 100,
        "new threads take over the values of those that exited"
    );
}

#[test]
fn dropping_the_table_as_threads_exit_drops_every_value_and_ends_the_hook() {
    for _ in 0..300 {
        let (witness, calls) = (Arc::new(()), Arc::new(AtomicUsize::new(0)));
        let counted = calls.clone();
        let table = Arc::new(WithExitHook::new(move |value: &Arc<()>| {
            assert!(Arc::strong_count(value) > 1);
            counted.fetch_add(1, SeqCst);
        }));
        let used = Arc::new(Barrier::new(3));
        let threads = [(); 2].map(|()| {
            let (table, witness, used) = (table.clone(), witness.clone(), used.clone());
            thread::spawn(move || {
                table.get_or(|| witness);
                drop(table);
                used.wait();
            })
        });
        used.wait();
        drop(table);
        let calls_at_drop = calls.load(SeqCst);
        assert_eq!(Arc::strong_count(&witness), 1);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(calls.load(SeqCst), calls_at_drop);
    }
}

#[test]
fn a_reader_who_holds_off_exits_counts_every_thread_once() {
    static EXITED: AtomicUsize = AtomicUsize::new(0);
    let table = WithExitHook::new(|mine: &AtomicUsize| {
        let count = mine.swap(0, SeqCst);
        thread::yield_now();
        EXITED.fetch_add(count, SeqCst);
    });
    let total =
        || EXITED.load(SeqCst) + table.iter().map(|count| count.load(SeqCst)).sum::<usize>();
    let counted = Barrier::new(2);
    for threads in 1..=100 {
        thread::scope(|scope| {
            scope.spawn(|| (table.get_or_default().fetch_add(1, SeqCst), counted.wait()));
            counted.wait();
            assert!((0..10).all(|_| table.without_exits(total) == threads));
        });
    }
}

#[test]
fn a_hook_may_drop_its_own_table() {
    type Table = WithExitHook<Arc<()>>;
    static TABLE: Mutex<Option<Table>> = Mutex::new(None);
    let witness = Arc::new(());
    *TABLE.lock().unwrap() = Some(Table::new(|value| {
        drop(TABLE.lock().unwrap().take());
        assert_eq!(Arc::strong_count(value), 2, "the value lasts while the hook has it");
    }));
    on_new_thread(|| _ = TABLE.lock().unwrap().as_ref().unwrap().get_or(|| witness.clone()));
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn hooks_that_keep_using_each_others_tables_still_let_the_thread_exit() {
    static TABLES: OnceLock<[WithExitHook<()>; 2]> = OnceLock::new();
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let using = |other: usize| {
        WithExitHook::new(move |()| {
            CALLS.fetch_add(1, SeqCst);
            TABLES.get().unwrap()[other].get_or_default();
        })
    };
    let tables = TABLES.get_or_init(|| [using(1), using(0)]);
    (0..200).for_each(|_| on_new_thread(|| *tables[0].get_or_default()));
    assert!(CALLS.load(SeqCst) > 2 * 200 && tables[0].iter().count() < 100);
    on_new_thread(|| assert!(tables.iter().all(|table| table.get().is_none())));
}
