//! Many threads that are alive at once.

use super::spawn::join;
use crate::finding::Outcome;
use itertools::Itertools;
use std::sync::{Mutex, mpsc};
use std::thread::{self, Builder};
use tidbench_child::stack_bytes;

/// Threads start and exit this many at a time. One by one, each would wait for a core on a busy
/// machine; all at once, they would starve it.
const BATCH: usize = 40;

/// Starts a thread for each of `names`. One at a time they run `arrive`, with the number that arrived
/// before. While all are alive, `meanwhile` gets what they returned. Then each runs `leave` and exits.
pub(crate) fn with_crowd<A: Copy + Send, R>(
    names: impl IntoIterator<Item = Option<&'static str>>,
    arrive: impl Fn(usize) -> Outcome<A> + Sync,
    meanwhile: impl FnOnce(&[A]) -> Outcome<R>,
    leave: impl Fn(A) -> Outcome + Sync,
) -> Outcome<R> {
    let names = Vec::from_iter(names);
    let stack = stack_bytes(names.len());
    let (report, reports) = mpsc::channel();
    let arrived = Mutex::new(0);
    let live = |held: mpsc::Receiver<()>| {
        let mut earlier = arrived.lock().expect("a panic ends the process");
        let arrival = arrive(*earlier);
        report.send(arrival.clone()).expect("the crowd outlives its members");
        *earlier += 1;
        drop(earlier);
        let _released = held.recv();
        leave(arrival?)
    };
    thread::scope(|scope| {
        let (mut threads, mut holds, mut arrivals) = (Vec::new(), Vec::new(), Vec::new());
        for batch in &names.into_iter().chunks(BATCH) {
            for name in batch {
                let (hold, held) = mpsc::sync_channel(0);
                let named = name.into_iter().map(String::from).fold(Builder::new(), Builder::name);
                threads.push(named.stack_size(stack).spawn_scoped(scope, || live(held))?);
                holds.push(hold);
            }
            for arrival in reports.iter().take(threads.len() - arrivals.len()) {
                arrivals.push(arrival?);
            }
        }
        let result = meanwhile(&arrivals)?;
        let mut holds = holds.into_iter();
        for mut batch in &threads.into_iter().chunks(BATCH) {
            holds.by_ref().take(BATCH).for_each(drop);
            batch.try_for_each(join)?;
        }
        Ok(result)
    })
}
