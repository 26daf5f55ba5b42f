//! How threads get their ids. One test, as the counters belong to the whole process.
#![cfg(not(loom))]

use tidstore::{Id, MAX_THREADS, thread};

static TABLE: tidstore_adaptive::Table<Id> = tidstore_adaptive::table();

/// Reads its thread's slot as the thread exits.
struct LastWords(std::sync::mpsc::Sender<Option<Id>>);

impl Drop for LastWords {
    fn drop(&mut self) {
        self.0.send(TABLE.get_own().copied()).unwrap();
    }
}

fn on_new_thread<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> R {
    std::thread::spawn(work).join().unwrap()
}

#[test]
fn ids_are_fresh_unless_recycling_is_chosen_and_last_through_thread_exit() {
    let own = |value| on_new_thread(move || (*TABLE.own(|| value).unwrap(), thread::id()));
    assert_eq!([own(10), own(11)], [(10, 0), (11, 1)]);
    assert_eq!(on_new_thread(thread::become_internal), Ok(MAX_THREADS as Id - 1));

    thread::recycle_ids(true);
    assert_eq!([own(12), own(13)], [(12, 2), (12, 2)]);
    on_new_thread(|| thread::bind(77));
    assert_eq!(own(14), (12, 2), "a bound id is not ours to give out");

    thread_local!(static WORDS: std::cell::OnceCell<LastWords> = const { std::cell::OnceCell::new() });
    let (say, heard) = std::sync::mpsc::channel();
    on_new_thread(|| {
        WORDS.with(|words| words.set(LastWords(say)).is_ok()) && TABLE.own(|| 15).is_ok()
    });
    assert_eq!(heard.recv(), Ok(Some(12)));
}
