//! A table with a record of its writes, by which a read is judged while they go on.
//!
//! Each id has one writer, and counts its writes as versions. A read is right if it gives a version
//! from the last that ended before it began to the last that began before it ended.

use super::Layout;
use crate::finding::{Outcome, ensure};
use crate::probe::Probe;
use crate::table::{Mark, Table, or_nothing};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tidstore::Id;

/// Versions go round: nothing, a first value, and a second that overwrites it.
const CYCLE: usize = 3;
/// Each id has this many marks.
const VERSIONS: usize = 32 * CYCLE;

#[derive(Default)]
struct Writes {
    begun: AtomicUsize,
    ended: AtomicUsize,
}

/// Its methods take an id's index in the layout.
pub(crate) struct Ledger<'a> {
    pub(super) probe: &'a Probe,
    pub(super) layout: Layout,
    table: Table<'a>,
    writes: Vec<Writes>,
    /// The first index that nobody has created.
    next: AtomicUsize,
}

fn value(index: usize, version: usize) -> Option<Mark> {
    (!version.is_multiple_of(CYCLE)).then(|| Mark::nth(index * VERSIONS + version % VERSIONS))
}

impl<'a> Ledger<'a> {
    /// A table with the layout's first ids, less the `holes`.
    pub(crate) fn new(
        probe: &'a Probe,
        layout: &Layout,
        holes: impl Fn(usize) -> bool,
    ) -> Outcome<Self> {
        let ledger = Self {
            probe,
            layout: layout.clone(),
            table: probe.table(),
            writes: layout.ids.iter().map(|_| Writes::default()).collect(),
            next: AtomicUsize::new(layout.filled),
        };
        (0..layout.filled)
            .filter(|&index| !holes(index))
            .try_for_each(|index| ledger.set(index))?;
        Ok(ledger)
    }

    pub(super) fn next(&self) -> usize {
        self.next.load(SeqCst).min(self.writes.len())
    }

    /// Creates the next id, and says whether there was one.
    pub(super) fn create_next(&self) -> Outcome<bool> {
        let index = self.next.fetch_add(1, SeqCst);
        if index < self.writes.len() { self.set(index).map(|()| true) } else { Ok(false) }
    }

    fn write(&self, index: usize, version: usize, accepted: impl FnOnce(Id) -> bool) {
        let writes = &self.writes[index];
        writes.begun.store(version, SeqCst);
        match accepted(self.layout.ids[index]) {
            true => writes.ended.store(version, SeqCst),
            false => writes.begun.store(writes.ended.load(SeqCst), SeqCst),
        }
    }

    /// Creates a value, or for a plug-in overwrites the first.
    pub(super) fn set(&self, index: usize) -> Outcome {
        let version = self.writes[index].ended.load(SeqCst) + 1;
        let Some(mark) = value(index, version) else { return Ok(()) };
        let mut found = mark;
        self.write(index, version, |id| {
            self.table.set(id, mark).inspect(|held| found = held.mark).is_some()
        });
        ensure!(
            found == mark,
            "creating id {} gave {}",
            self.layout.ids[index],
            self.describe(Some(found))
        );
        Ok(())
    }

    pub(super) fn clear(&self, index: usize) {
        let version = self.writes[index].ended.load(SeqCst).next_multiple_of(CYCLE);
        self.write(index, version, |id| self.table.clear(id));
    }

    fn allows(&self, index: usize, versions: RangeInclusive<usize>, found: Option<Mark>) -> bool {
        versions.take(VERSIONS).any(|version| value(index, version) == found)
    }

    /// The versions that a read may give, if it began when `first` had ended.
    fn since(&self, index: usize, first: usize) -> RangeInclusive<usize> {
        first..=self.writes[index].begun.load(SeqCst)
    }

    pub(super) fn get(&self, index: usize) -> Outcome {
        let (id, first) = (self.layout.ids[index], self.writes[index].ended.load(SeqCst));
        let found = self.table.get(id);
        ensure!(
            self.allows(index, self.since(index, first), found),
            "get({id}) gave {}, not {}",
            self.describe(found),
            value(index, first).map_or("nothing", |_| "the value last set")
        );
        Ok(())
    }

    /// Visits the table, and tells `on_entry` how many entries have come before each.
    pub(crate) fn visit(&self, mut on_entry: impl FnMut(usize)) -> Outcome {
        if !self.probe.about().visit {
            return Ok(());
        }
        let firsts = Vec::from_iter(self.writes.iter().map(|writes| writes.ended.load(SeqCst)));
        // An id that is rewritten meanwhile may come more than once.
        let mut entries = Vec::with_capacity(CYCLE * firsts.len());
        let mut count = 0;
        self.table.each(|id, mark| {
            on_entry(count);
            count += 1;
            entries.extend((entries.len() < entries.capacity()).then_some((id, mark)));
        });
        let mut times = vec![0_usize; firsts.len()];
        for (id, mark) in entries {
            let index = self.index_of(mark).filter(|&index| {
                self.layout.ids[index] == id
                    && self.allows(index, self.since(index, firsts[index]), Some(mark))
            });
            ensure!(
                index.is_some(),
                "a visit gave {} for id {id}, which did not hold that",
                self.describe(Some(mark))
            );
            index.into_iter().for_each(|index| times[index] += 1);
        }
        for (index, (first, times)) in firsts.into_iter().zip(times).enumerate() {
            let throughout =
                self.since(index, first) == (first..=first) && value(index, first).is_some();
            ensure!(
                times == 1 || !throughout,
                "a visit gave id {} {times} times, though it was there throughout",
                self.layout.ids[index]
            );
        }
        Ok(())
    }

    /// Judges every id, once the writers are done.
    pub(crate) fn settle(&self) -> Outcome {
        let all = (0..self.next()).try_for_each(|index| self.get(index));
        all.and_then(|()| self.visit(drop)).map_err(|finding| finding.when("afterwards"))
    }

    fn index_of(&self, mark: Mark) -> Option<usize> {
        mark.number().map(|number| number / VERSIONS).filter(|&index| index < self.writes.len())
    }

    fn describe(&self, mark: Option<Mark>) -> String {
        match mark.and_then(|mark| self.index_of(mark)) {
            Some(index) => format!("a value once set for id {}", self.layout.ids[index]),
            None => or_nothing(mark).to_string(),
        }
    }
}
