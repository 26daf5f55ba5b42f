//! Calls made in a signal handler, on top of an interrupted call.

use crate::finding::{Finding, Outcome, ensure};
use crate::probe::Probe;
use crate::threads::{Vigil, Watch};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;
use tidbench_heap::activity;

const POLL: Duration = Duration::from_millis(5);

/// Odd while a handler runs.
static HANDLERS: AtomicU64 = AtomicU64::new(0);
const OVER: u64 = u64::MAX - 1;
static CIRCUMSTANCES: Mutex<String> = Mutex::new(String::new());

/// Says what the next handler will interrupt, in case it never returns.
pub(super) fn announce(circumstances: &str) {
    circumstances.clone_into(&mut CIRCUMSTANCES.lock().expect("a panic ends the process"));
}

/// The body of a handler.
pub(super) fn run(calls: impl FnOnce() -> Outcome) -> Outcome {
    let before = activity().calls;
    HANDLERS.fetch_add(1, SeqCst);
    let outcome = calls();
    HANDLERS.fetch_add(1, SeqCst);
    outcome?;
    ensure!(activity().calls == before, "the table called malloc or free in the handler");
    Ok(())
}

/// Runs `work`, and concludes the hazard as soon as one of its handlers is stuck.
pub(super) fn watched<R>(probe: &Probe, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
    let watch = Watch::this_thread()?;
    HANDLERS.store(0, SeqCst);
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || {
            let (mut handler, mut vigil) = (0, Vigil::new(&watch));
            while handler != OVER {
                thread::sleep(POLL);
                let (stuck, now) = (vigil.stuck(), HANDLERS.load(SeqCst));
                if now != handler || now % 2 == 0 {
                    (handler, vigil) = (now, Vigil::new(&watch));
                } else if let (Some(how), Ok(circumstances)) = (stuck, CIRCUMSTANCES.lock()) {
                    return probe.conclude(Err(
                        Finding::Lacks(format!("the handler {how}")).when(circumstances)
                    ));
                }
            }
        })?;
        let outcome = work();
        HANDLERS.store(OVER, SeqCst);
        outcome
    })
}
