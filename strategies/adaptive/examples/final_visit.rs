//! A profile that lists every thread that ran. The table has the default policy for ids, which keeps the
//! values of exited threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use tidstore_adaptive::{Table, table};

static CALLS: Table<AtomicU64> = table();

fn count_call() {
    // A profiler that has run out of memory loses a count, and lets the program go on.
    if let Ok(calls) = CALLS.own(AtomicU64::default) {
        calls.fetch_add(1, Relaxed);
    }
}

fn main() {
    for calls in 1..=4 {
        thread::spawn(move || (0..calls).for_each(|_| count_call()))
            .join()
            .expect("a thread panicked");
    }
    CALLS.for_each(|id, calls| println!("thread {id}: {} calls", calls.load(Relaxed)));
}
