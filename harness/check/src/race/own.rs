//! What the two sides of a race do with their own slots.

use super::{Intruder, Race, Scene};
use crate::finding::{Outcome, ensure};
use crate::probe::Probe;
use crate::table::{Held, Mark, Table};
use crate::threads::{settle, still_holds, with_crowd};
use std::iter;
use std::sync::OnceLock;

/// Enough threads to outgrow the usual first directory of slots.
const CROWD: usize = 70;

/// What the paused thread does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OwnAct {
    Create,
    Find,
}

struct Slots<'a> {
    table: Table<'a>,
    intruder: Intruder,
    is_stable: bool,
    /// What the paused thread and the intruder were given.
    found: [OnceLock<Held>; 2],
}

impl Slots<'_> {
    fn take(&self, side: usize) -> Outcome {
        if let Some(held) = self.found[side].get() {
            still_holds(&self.table, held.mark)?;
        } else if let Some(held) = settle(&self.table, Mark::nth(side))? {
            self.found[side].get_or_init(|| held);
        }
        Ok(())
    }

    fn gather_crowd(&self) -> Outcome {
        let arrive = |member| settle(&self.table, Mark::nth(self.found.len() + member));
        let leave = |held: Option<Held>| {
            held.map_or(Ok(()), |held| still_holds(&self.table, held.mark).map(drop))
        };
        with_crowd(iter::repeat_n(None, CROWD), arrive, |_| Ok(()), leave)
    }
}

impl Scene for Slots<'_> {
    fn paused(&self) -> Outcome {
        self.take(0)
    }

    fn intrude(&self) -> Outcome {
        if self.intruder == Intruder::Crowd { self.gather_crowd() } else { self.take(1) }
    }

    fn settle(&self) -> Outcome {
        self.take(0)?;
        let [Some(ours), Some(theirs)] = self.found.each_ref().map(OnceLock::get) else {
            return Ok(());
        };
        let same = ours.mark == theirs.mark;
        let together = self.is_stable && ours.address == theirs.address;
        match self.intruder {
            Intruder::Handler => {
                ensure!(same, "a thread and its handler got different slots")
            }
            _ => ensure!(!same && !together, "two threads got the same slot"),
        }
        Ok(())
    }
}

/// The race in which `intruder` uses its own slot, if the table has a call for that.
pub(crate) fn own_slots(probe: &Probe, intruder: Intruder, act: OwnAct) -> Option<Race<'_>> {
    let verb = if act == OwnAct::Create { "takes its own slot" } else { "finds its own slot" };
    let theirs = if intruder == Intruder::Crowd {
        "starts threads that take theirs"
    } else {
        "uses its own"
    };
    probe.has_own_call().then(|| Race {
        intruder,
        verbs: [verb, theirs],
        table: "in a new table".into(),
        scene: Box::new(move || {
            let slots = Slots {
                table: probe.own_table(),
                intruder,
                is_stable: probe.about().stable,
                found: Default::default(),
            };
            if act == OwnAct::Find {
                slots.take(0)?;
            }
            Ok(Box::new(slots))
        }),
    })
}
