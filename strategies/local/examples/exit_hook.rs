//! Threads buffer their log lines without a lock, and each buffer is written out as its thread exits.

use std::cell::RefCell;
use std::thread;
use tidstore_local::WithExitHook;

fn main() {
    let buffers = WithExitHook::new(|buffer: &RefCell<String>| print!("{}", buffer.take()));
    let log = |line: String| buffers.get_or_default().borrow_mut().push_str(&line);

    thread::scope(|scope| {
        let work = |worker| (0..3).for_each(|step| log(format!("worker {worker}, step {step}\n")));
        for worker in [1, 2, 3].map(|worker| scope.spawn(move || work(worker))) {
            worker.join().expect("a worker panicked");
        }
    });

    // This thread has not exited, so its lines are still in the table.
    log("done\n".into());
    buffers.into_values().into_iter().for_each(|buffer| print!("{}", buffer.into_inner()));
}
