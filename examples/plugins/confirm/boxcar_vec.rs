//! Without tidbench: an iterator over `boxcar::Vec` misses an element whose push has returned. Exits
//! with 0 if it does.

use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;

fn main() -> ExitCode {
    let (vec, (reserved, has_reserved), (go_on, may_go_on)) =
        (&boxcar::Vec::new(), mpsc::channel(), mpsc::channel());
    let is_missed = thread::scope(|scope| {
        // The first push has its index, and has not written its element.
        scope.spawn(move || {
            vec.push_with(|_| {
                reserved.send(()).expect("the main thread waits");
                may_go_on.recv().expect("the main thread answers");
                "first"
            })
        });
        has_reserved.recv().expect("the other thread sends");
        vec.push("second");
        let is_missed = vec.iter().all(|(_, &element)| element != "second");
        go_on.send(()).expect("the other thread waits");
        is_missed
    });
    if is_missed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
