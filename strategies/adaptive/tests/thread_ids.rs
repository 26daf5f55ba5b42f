//! How threads get their ids. One test, as the counters belong to the whole process.
#![cfg(not(loom))]

use std::cell::OnceCell;
use std::sync::mpsc::{Sender, channel};
use tidstore::subject::{self, Store};
use tidstore::{Id, Ids, MAX_THREADS, Recycled, Refusal, thread};
use tidstore_adaptive::{Table, table, table_with_ids};

static UNIQUE: Table<Id> = table();
static RECYCLED: Table<Id, Recycled> = table_with_ids();
static MEASURED: Table<Id> = table();

/// Reads its thread's slots as the thread exits.
struct LastWords(Sender<[Option<Id>; 2]>);

impl Drop for LastWords {
    fn drop(&mut self) {
        self.0.send([UNIQUE.get_own().copied(), RECYCLED.get_own().copied()]).unwrap();
    }
}

struct Always77;

impl Ids for Always77 {
    fn current() -> Result<Id, Refusal> {
        Ok(77)
    }
}

fn on_new_thread<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> R {
    std::thread::spawn(work).join().unwrap()
}

/// The values that a new thread finds in the three tables, after it has offered `value` to each.
fn found_by_new_thread(value: Id) -> [Id; 3] {
    on_new_thread(move || {
        let measured = MEASURED.with_own(|| value, |&found| found);
        [UNIQUE.own(|| value).copied(), RECYCLED.own(|| value).copied(), measured]
            .map(Result::unwrap)
    })
}

#[test]
fn each_table_follows_its_own_policy_also_while_a_thread_exits() {
    assert_eq!([10, 11].map(found_by_new_thread), [[10, 10, 10], [11, 10, 11]]);
    assert_eq!(on_new_thread(thread::id), 2);

    subject::thread::recycle_ids(true);
    assert_eq!([12, 13].map(found_by_new_thread), [[12, 10, 12], [13, 10, 12]]);
    let internal = on_new_thread(|| (subject::thread::id(), subject::thread::become_internal()).1);
    assert_eq!(internal, Ok(MAX_THREADS as Id - 1));
    assert_eq!(found_by_new_thread(14), [14, 10, 12], "binding a thread loses no recycled id");

    thread_local!(static WORDS: OnceCell<LastWords> = const { OnceCell::new() });
    let (say, heard) = channel();
    on_new_thread(|| {
        assert!(WORDS.with(|words| words.set(LastWords(say)).is_ok()));
        UNIQUE.own(|| 15).unwrap();
    });
    assert_eq!(heard.recv(), Ok([Some(15), Some(10)]));

    let chosen = Table::<_, Always77>::with_ids();
    assert_eq!((chosen.own(|| 16), chosen.get(77)), (Ok(&16), Some(&16)));
}
