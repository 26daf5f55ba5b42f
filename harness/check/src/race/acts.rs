//! What the two sides of a race do by id.

use super::{Intruder, Layout, Ledger, Race, Scene};
use crate::finding::Outcome;
use crate::probe::Probe;
use itertools::iproduct;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The ids at the start are dealt into lanes: one for each side to write, and one that never changes.
const LANES: usize = 3;
const STEADY_LANE: usize = 2;
/// Reads go this far past the ids that have been created, to the edge of a table that is growing.
const READ_AHEAD: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Act {
    Read,
    /// Reads, starting with the ids that the other side writes.
    ReadWritten,
    Visit,
    Grow,
    /// Creates ids between those that are there.
    Fill,
    Overwrite,
    Clear,
    /// Clears, then grows, which reuses what was cleared.
    Replace,
    /// The same with every id, wherever a reader may be paused. The other side must not write.
    ReplaceAll,
    /// Reads, grows and visits.
    Use,
}

impl Act {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Read | Self::ReadWritten => "gets ids",
            Self::Visit => "visits",
            Self::Grow => "sets new ids",
            Self::Fill => "sets ids between others",
            Self::Overwrite => "overwrites values",
            Self::Clear => "clears ids",
            Self::Replace | Self::ReplaceAll => "clears ids and sets new ones",
            Self::Use => "gets, sets and visits",
        }
    }

    fn clears(self) -> bool {
        matches!(self, Self::Clear | Self::Replace | Self::ReplaceAll)
    }

    /// Whether the table's rules let this overlap `other`.
    pub(crate) fn may_race(self, other: Self, probe: &Probe) -> bool {
        let about = probe.about();
        let allowed = |act: Self, other: Self| match act {
            Self::Overwrite | Self::ReadWritten | Self::ReplaceAll => probe.is_plugin(),
            Self::Visit | Self::Use if other.clears() => probe.is_plugin(),
            Self::Visit => about.visit,
            _ => about.remove || !act.clears(),
        };
        about.by_id && allowed(self, other) && allowed(other, self)
    }

    /// Does this as `side` 0 or 1. Growing ends early once `enough` says so.
    pub(crate) fn perform(
        self,
        ledger: &Ledger,
        side: usize,
        enough: &dyn Fn() -> bool,
    ) -> Outcome {
        let lane = |lane| (lane..ledger.layout.filled).step_by(LANES);
        let each =
            |acts: &[Self]| acts.iter().try_for_each(|act| act.perform(ledger, side, enough));
        match self {
            Self::Read => {
                let edge = ledger.next().saturating_sub(READ_AHEAD).max(ledger.layout.filled);
                let edge = edge..(ledger.next() + READ_AHEAD).min(ledger.layout.ids.len());
                lane(STEADY_LANE).chain(edge).try_for_each(|index| ledger.get(index))
            }
            Self::ReadWritten => lane(1 - side)
                .try_for_each(|index| ledger.get(index))
                .and_then(|()| each(&[Self::Read])),
            Self::Visit => ledger.visit(drop),
            Self::Grow => {
                while !enough() && ledger.create_next()? {}
                Ok(())
            }
            Self::Fill | Self::Overwrite => lane(side).try_for_each(|index| ledger.set(index)),
            Self::Clear => {
                lane(side).for_each(|index| ledger.clear(index));
                Ok(())
            }
            Self::Replace => each(&[Self::Clear, Self::Grow]),
            Self::ReplaceAll => {
                (0..ledger.layout.filled).for_each(|index| ledger.clear(index));
                each(&[Self::Grow])
            }
            Self::Use => each(&[Self::Read, Self::Grow, Self::Visit]),
        }
    }

    /// A table on which the two `acts` have something to do.
    pub(crate) fn ledger<'a>(
        acts: [Self; 2],
        probe: &'a Probe,
        layout: &Layout,
    ) -> Outcome<Ledger<'a>> {
        Ledger::new(probe, layout, |index| acts.get(index % LANES) == Some(&Self::Fill))
    }
}

struct Acts<'a> {
    ledger: Ledger<'a>,
    acts: [Act; 2],
    intruded: AtomicBool,
}

impl Scene for Acts<'_> {
    fn paused(&self) -> Outcome {
        self.acts[0].perform(&self.ledger, 0, &|| self.intruded.load(Relaxed))
    }

    fn intrude(&self) -> Outcome {
        self.intruded.store(true, Relaxed);
        self.acts[1].perform(&self.ledger, 1, &|| false)
    }

    fn settle(&self) -> Outcome {
        self.ledger.settle()
    }
}

/// A race for each layout and each pair, of the paused act and the intruder's, that the table allows.
pub(crate) fn by_id<'a>(
    probe: &'a Probe,
    intruder: Intruder,
    pairs: &[[Act; 2]],
    layouts: &[Layout],
) -> Vec<Race<'a>> {
    let allowed = pairs.iter().filter(|[paused, other]| paused.may_race(*other, probe));
    let race = |(layout, &acts): (&Layout, &[Act; 2])| {
        let layout = layout.clone();
        Race {
            intruder,
            verbs: acts.map(Act::verb),
            table: layout.to_string(),
            scene: Box::new(move || {
                let ledger = Act::ledger(acts, probe, &layout)?;
                Ok(Box::new(Acts { ledger, acts, intruded: AtomicBool::new(false) }))
            }),
        }
    };
    iproduct!(layouts, allowed).map(race).collect()
}
