//! A table beside a plain map of what it should hold.

use super::step::Step;
use crate::context::{Context, audit_freed_memory};
use crate::finding::{Finding, Outcome, ensure};
use crate::table::{Held, Mark, Table, or_nothing};
use crate::threads;
use std::collections::BTreeMap;
use std::mem::{self, ManuallyDrop};
use tidbench_child::doing;
use tidstore::Id;

pub(super) struct Model<'a> {
    context: &'a Context,
    /// A table that has answered wrongly is leaked, as destroying it could crash.
    table: ManuallyDrop<Table<'a>>,
    held: BTreeMap<Id, Held>,
    sets: usize,
    elsewhere: bool,
}

impl<'a> Model<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        let table = ManuallyDrop::new(context.table());
        Self { context, table, held: BTreeMap::new(), sets: 0, elsewhere: false }
    }

    pub(super) fn len(&self) -> usize {
        self.held.len()
    }

    pub(super) fn destroy(self) {
        doing(format_args!("destroying a table of {} values", self.len()));
        drop(ManuallyDrop::into_inner(self.table));
    }

    pub(super) fn take(&mut self, step: Step) -> Outcome {
        if mem::take(&mut self.elsewhere) {
            return threads::on_new_thread(|| self.take(step));
        }
        let about = &self.context.claims;
        match step {
            Step::Get(id) => return self.get(id),
            Step::Set(id) => {
                self.sets += 1;
                return self.set(id, Mark::nth(self.sets));
            }
            Step::SetAlike(id) => return self.set(id, Mark::nth(0)),
            Step::Clear(id) if about.remove && self.table.clear(id) => drop(self.held.remove(&id)),
            Step::Visit if about.visit => return self.visit(),
            Step::Elsewhere => self.elsewhere = true,
            Step::Clear(_) | Step::Visit => {}
        }
        Ok(())
    }

    fn get(&self, id: Id) -> Outcome {
        let (found, wanted) = (self.table.held(id), self.held.get(&id).copied());
        let [found_mark, wanted_mark] = [found, wanted].map(|held| held.map(|held| held.mark));
        ensure!(
            found_mark == wanted_mark,
            "get({id}) gave {}, not {}",
            self.describe(found_mark),
            or_nothing(wanted_mark)
        );
        ensure!(found == wanted || !self.context.claims.stable, "the value of id {id} moved");
        Ok(())
    }

    fn set(&mut self, id: Id, mark: Mark) -> Outcome {
        let Some(found) = self.table.set(id, mark) else { return Ok(()) };
        let kept = self.held.get(&id).filter(|_| !self.context.claims.is_plugin);
        let wanted = kept.map_or(mark, |kept| kept.mark);
        ensure!(
            found.mark == wanted,
            "creating id {id} gave {}, not {wanted}",
            self.describe(Some(found.mark))
        );
        if kept.is_none() {
            self.held.insert(id, found);
        }
        Ok(())
    }

    fn visit(&self) -> Outcome {
        let mut entries = self.table.entries(self.len());
        entries.sort_by_key(|&(id, _)| id);
        let mut wanted = self.held.iter().map(|(&id, held)| (id, held.mark));
        if entries.iter().copied().eq(wanted.clone()) {
            return Ok(());
        }
        for &(id, mark) in &entries {
            let held = self.held.get(&id).map(|held| held.mark);
            ensure!(
                held == Some(mark),
                "a visit gave {} for id {id}, which holds {}",
                self.describe(Some(mark)),
                or_nothing(held)
            );
        }
        let twice = entries.windows(2).find(|pair| pair[0] == pair[1]);
        let missed =
            wanted.find(|(id, _)| entries.binary_search_by_key(id, |&(id, _)| id).is_err());
        Err(Finding::Wrong(match (twice, missed) {
            (Some(pair), _) => format!("a visit gave id {} twice", pair[0].0),
            (None, missed) => format!("a visit missed id {}", missed.expect("the lists differ").0),
        }))
    }

    fn describe(&self, mark: Option<Mark>) -> String {
        match self.held.iter().find(|(_, held)| Some(held.mark) == mark) {
            Some((id, _)) => format!("the value of id {id}"),
            None => or_nothing(mark).to_string(),
        }
    }
}

/// Takes steps on a new table while `proceed` says so. An error has the number of steps that it took.
pub(super) fn replay(
    context: &Context,
    steps: &[Step],
    proceed: impl Fn(&Step, &Model) -> bool,
) -> Result<(), (usize, Finding)> {
    let take_all = || {
        let mut model = Model::new(context);
        for (before, step) in steps.iter().enumerate() {
            if !proceed(step, &model) {
                break;
            }
            model.take(*step).map_err(|finding| (before + 1, finding))?;
        }
        model.destroy();
        audit_freed_memory().map_err(|finding| (steps.len(), finding))
    };
    context.with_one_table(|| Ok(take_all())).map_err(|finding| (steps.len(), finding))?
}
