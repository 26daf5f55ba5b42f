use crate::context::Context;
use crate::finding::{Outcome, ensure};
use crate::hazard::{Hazard, Heap, Method};
use crate::table::{Mark, Table, or_nothing};
use itertools::{Itertools, iproduct};
use tidbench_child::doing;
use tidstore::Id;

// With a plain heap a new table gets a dead one's address, which shows caches keyed by address.
pub(super) const HAZARD: Hazard = Hazard::fault(
    "many-tables",
    "A table shows the values of another, alive or destroyed",
    Method::Calls(run),
)
.on(Heap::Plain);

const TABLES: usize = 60;
const IDS: [Id; 4] = [0, 1, 300, 4000];
/// Replacing one table at a time, in all more often than a process has pthread keys.
const REPLACEMENTS: usize = 1100;

/// A slot by id, or the thread's own.
type Slot = Option<Id>;

struct Filled<'a> {
    table: Table<'a>,
    held: Vec<(Slot, Mark)>,
}

fn run(context: &Context) -> Outcome<String> {
    context.needs_many_tables()?;
    let by_id = IDS.map(Some).into_iter().filter(|_| context.claims.by_id).collect_vec();
    let mut marks = (0..).map(Mark::nth);
    let kinds = [by_id, vec![None]];
    for (slots, count) in iproduct!(&kinds, [1, TABLES]) {
        let mut tables = Vec::new();
        for turn in 0..REPLACEMENTS {
            doing(format_args!(
                "using table number {} with {} others alive",
                turn + 1,
                tables.len()
            ));
            if tables.len() == count {
                drop(tables.remove(0));
            }
            tables.push(fill(context, slots, &mut marks)?);
            [&tables[0], &tables[tables.len() - 1]].into_iter().try_for_each(Filled::review)?;
        }
    }
    context.answers.overlook_refusals();
    Ok(format!("{TABLES} tables at once, and {REPLACEMENTS} in turn, stay apart"))
}

fn fill<'a>(
    context: &'a Context,
    slots: &[Slot],
    marks: impl Iterator<Item = Mark>,
) -> Outcome<Filled<'a>> {
    let (table, mut held) = (context.table(), Vec::new());
    for (&slot, mark) in slots.iter().rev().zip(marks) {
        let earlier = slot.and_then(|id| table.get(id));
        let found =
            slot.map_or_else(|| table.own(mark), |id| table.set(id, mark)).map(|held| held.mark);
        let stale = earlier.or(found.filter(|&found| found != mark));
        ensure!(
            stale.is_none(),
            "{} of a new table held {}, from another",
            name(slot),
            or_nothing(stale)
        );
        held.extend(found.map(|mark| (slot, mark)));
    }
    Ok(Filled { table, held })
}

impl Filled<'_> {
    fn review(&self) -> Outcome {
        for &(slot, mark) in self.held.iter().rev().chain(&self.held) {
            let own = || self.table.own(Mark::nth(usize::MAX)).map(|held| held.mark);
            let found = slot.map_or_else(own, |id| self.table.get(id));
            ensure!(
                found == Some(mark),
                "{} gave {}, not {mark}, once another table was used",
                name(slot),
                or_nothing(found)
            );
        }
        Ok(())
    }
}

fn name(slot: Slot) -> String {
    slot.map_or("the thread's own slot".into(), |id| format!("id {id}"))
}
