//! Without tidbench: an iterator over `boxcar::Vec` misses an element whose push has returned, while
//! another push has written its element and not yet counted it. Exits with 0 if it does.

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

const ROUNDS: usize = 20;
const VECTORS: usize = 200_000;

fn main() -> ExitCode {
    for _ in 0..ROUNDS {
        let vectors = Vec::from_iter((0..VECTORS).map(|_| boxcar::Vec::with_capacity(4)));
        // All threads work on one vector, so whichever runs next meets a push that was preempted.
        let current = AtomicUsize::new(0);
        let misses = |me: u8| loop {
            let at = current.load(Relaxed);
            let Some(vector) = vectors.get(at) else { return false };
            vector.push(me);
            if vector.iter().all(|(_, &element)| element != me) {
                return true;
            }
            current.fetch_max(at + 1, Relaxed);
        };
        let is_missed = thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|me| scope.spawn(move || misses(me)));
            threads.into_iter().any(|thread| thread.join().expect("it does not panic"))
        });
        if is_missed {
            return ExitCode::SUCCESS;
        }
    }
    ExitCode::FAILURE
}
