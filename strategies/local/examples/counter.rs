//! A counter that threads add to without contention, and that any thread can read at any time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use tidstore_local::ThreadLocal;

static CALLS: ThreadLocal<AtomicU64> = ThreadLocal::new();

fn count_call() {
    // Only this thread writes its count, so it needs no atomic addition.
    let mine = CALLS.get_or_default();
    mine.store(mine.load(Relaxed) + 1, Relaxed);
}

fn main() {
    for _ in 0..1000 {
        thread::spawn(|| (0..10).for_each(|_| count_call())).join().expect("a thread panicked");
    }
    let calls: u64 = CALLS.iter().map(|count| count.load(Relaxed)).sum();
    println!("{calls} calls, kept in {} counters", CALLS.iter().count());
}
