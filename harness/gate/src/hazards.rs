//! What `check` says of the two sides.

use crate::CannotGate;
use crate::exact::{STATUS, change};
use std::collections::BTreeMap;
use tidbench_results::{Cell, Change, Key, Status, Verdict};

/// How long `check` searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// The gate's own shorter search.
    Short,
    /// As long as it does by default.
    Full,
}

/// Runs `check` on one side's tables.
pub trait Checker {
    /// The cells of the named hazards, or of all if none is named.
    fn check(&self, hazards: &[String], search: Search) -> Result<Vec<Cell>, CannotGate>;
}

type Cells = BTreeMap<Key, Cell>;

fn is_clean(cell: &Cell) -> bool {
    matches!(cell.status, Status::Ok | Status::Refused)
}

/// The base's and the head's hazards. Whatever the head comes through cannot have regressed, so the
/// base is asked only about the rest. `stored` are the base's cells, if it cannot be run.
pub(crate) fn gather(
    base: Option<&dyn Checker>,
    stored: Cells,
    head: &dyn Checker,
) -> Result<[Cells; 2], CannotGate> {
    let check = |side: &dyn Checker, hazards: &[String], search| {
        let cells = side.check(hazards, search)?;
        Ok(Cells::from_iter(cells.into_iter().map(|cell| (cell.key.clone(), cell))))
    };
    let mut ours = check(head, &[], Search::Short)?;
    let mut theirs = stored;
    let names = |cells: &Cells, wanted: &dyn Fn(&Cell) -> bool| {
        Vec::from_iter(
            cells.values().filter(|cell| wanted(cell)).map(|cell| cell.key.workload.clone()),
        )
    };
    let doubtful = names(&ours, &|cell| !is_clean(cell));
    if let Some(base) = base.filter(|_| !doubtful.is_empty()) {
        theirs = check(base, &doubtful, Search::Short)?;
    }
    // What seems new must show again, as one property depends on the clock. And a faulty base may just
    // have been lucky in the short search.
    let is_new = |cell: &Cell| {
        judge(theirs.get(&cell.key), cell).is_some_and(|c| c.verdict == Verdict::Regressed)
    };
    let new = names(&ours, &is_new);
    if !new.is_empty() {
        ours.extend(check(head, &new, Search::Short)?);
        if let Some(base) = base.filter(|_| theirs.values().any(Cell::is_fault)) {
            theirs.extend(check(base, &new, Search::Full)?);
        }
    }
    Ok([theirs, ours])
}

/// What a hazard says of the head, unless it came through and nothing is known against the base.
pub(crate) fn judge(base: Option<&Cell>, head: &Cell) -> Option<Change> {
    let detail = head.detail.as_deref().unwrap_or_default();
    let (had_fault, held) = (base.is_some_and(Cell::is_fault), base.and_then(|base| base.holds));
    let base_is_unjudged = base.is_some_and(|base| base.status == Status::Unjudged);
    let (verdict, why) = match head.holds {
        _ if is_clean(head) && (had_fault || held == Some(false)) => {
            (Verdict::Improved, "the base failed this".into())
        }
        _ if is_clean(head) => return None,
        _ if head.is_fault() && had_fault => (Verdict::Same, format!("a fault in both: {detail}")),
        _ if head.status == Status::Unjudged => (Verdict::Unjudged, detail.into()),
        _ if base_is_unjudged => {
            (Verdict::Unjudged, "the base could not be checked for this".into())
        }
        _ if head.is_fault() => (Verdict::Regressed, format!("a new fault: {detail}")),
        Some(false) if held == Some(true) => {
            (Verdict::Regressed, format!("it no longer holds: {detail}"))
        }
        Some(false) => (Verdict::Same, "neither side has this property".into()),
        _ if base.is_some_and(is_clean) => {
            (Verdict::Unjudged, format!("it no longer applies: {detail}"))
        }
        _ => (Verdict::Skipped, detail.into()),
    };
    Some(change(STATUS, verdict, why))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;
    use tidbench_results::Origin;

    fn cell(hazard: &str, status: Status, holds: Option<bool>) -> Cell {
        Cell {
            holds,
            ..Cell::new(Key { workload: hazard.into(), ..Key::default() }, Origin::Plugin, status)
        }
    }

    /// Gives its answers in turn.
    struct Answers(RefCell<Vec<Vec<Cell>>>);

    impl Checker for Answers {
        fn check(&self, _: &[String], _: Search) -> Result<Vec<Cell>, CannotGate> {
            Ok(self.0.borrow_mut().remove(0))
        }
    }

    fn verdicts(base: Vec<Vec<Cell>>, head: Vec<Vec<Cell>>) -> Vec<Option<Verdict>> {
        let [base, head] = [base, head].map(|answers| Answers(answers.into()));
        let [base, head] = gather(Some(&base), Cells::new(), &head).unwrap();
        head.values().map(|cell| Some(judge(base.get(&cell.key), cell)?.verdict)).collect()
    }

    #[test]
    fn only_what_is_new_and_shows_twice_is_a_regression() {
        let [ok, fault] =
            [Status::Ok, Status::Crashed].map(|status| vec![cell("race", status, None)]);
        let [has, lacks] = [(Status::Ok, true), (Status::Unsupported, false)]
            .map(|(s, h)| vec![cell("stall", s, Some(h))]);
        assert_eq!(verdicts(vec![], vec![ok.clone()]), [None]);
        assert_eq!(verdicts(vec![ok], vec![fault.clone(); 2]), [Some(Verdict::Regressed)]);
        assert_eq!(verdicts(vec![fault.clone()], vec![fault]), [Some(Verdict::Same)]);
        assert_eq!(verdicts(vec![has.clone()], vec![lacks.clone(); 2]), [Some(Verdict::Regressed)]);
        assert_eq!(verdicts(vec![has.clone()], vec![lacks, has]), [None]);
    }

    #[test]
    fn a_faulty_base_gets_a_longer_search_and_an_unchecked_one_excuses_nothing() {
        let both = |second| vec![cell("a", Status::Wrong, None), cell("b", second, None)];
        let head = vec![both(Status::Wrong); 2];
        assert_eq!(
            verdicts(vec![both(Status::Ok), both(Status::Wrong)], head.clone()),
            [Some(Verdict::Same); 2]
        );
        assert_eq!(verdicts(vec![both(Status::Unjudged)], head)[1], Some(Verdict::Unjudged));
    }
}
