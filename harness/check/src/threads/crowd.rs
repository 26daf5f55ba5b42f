//! Many threads that are alive at once.

use super::{builder, join};
use crate::hazard::Outcome;
use std::sync::mpsc;
use std::thread::{self, Builder};

/// Starts a thread for each of `members`, which runs `arrive` before the next starts. While all are
/// alive, `meanwhile` gets what they returned. Then each in turn runs `leave` and exits: waking
/// thousands at once would starve the rest of the machine.
///
/// The crowd is smaller if the system runs out of threads.
pub(crate) fn with_crowd<A: Copy + Send, R>(
    members: impl IntoIterator<Item = Option<&'static str>>,
    arrive: impl Fn(usize) -> Outcome<A> + Sync,
    meanwhile: impl FnOnce(&[A]) -> Outcome<R>,
    leave: impl Fn(A) -> Outcome + Sync,
) -> Outcome<R> {
    let (report, reports) = mpsc::channel();
    thread::scope(|scope| {
        let (mut threads, mut arrivals) = (Vec::new(), Vec::new());
        for (member, name) in members.into_iter().enumerate() {
            let (report, arrive, leave) = (report.clone(), &arrive, &leave);
            let (hold, held) = mpsc::sync_channel::<()>(0);
            let live = move || {
                let arrival = arrive(member);
                report.send(arrival.clone()).expect("the crowd outlives its members");
                let _released = held.recv();
                leave(arrival?)
            };
            let named = name.into_iter().map(String::from).fold(builder(), Builder::name);
            match named.spawn_scoped(scope, live) {
                Ok(thread) => threads.push((hold, thread)),
                Err(error) if threads.is_empty() => return Err(error.into()),
                Err(_) => break,
            }
            arrivals.push(reports.recv().expect("we hold a sender")?);
        }
        let result = meanwhile(&arrivals)?;
        let release = |(hold, thread)| {
            drop(hold);
            join(thread)
        };
        threads.into_iter().try_for_each(release).map(|()| result)
    })
}
