//! Gathering the evidence, and putting it together.

use crate::comparison::{Cells, Comparison, Progress, is_ok};
use crate::{CannotGate, Side, cause, coverage, exact, hazards};
use std::collections::BTreeSet;
use tidbench_measure::Jobs;
use tidbench_results::{Cell, Change, Key, Verdict, metric};

/// How often an exact figure that differs is measured again, in case it is not exact after all: a
/// plug-in's mappings may fall differently on pages, and a real GPU's ring follows its speed.
const REPEATS: usize = 4;
/// Further faults that both sides have are only in the table of cells.
const MOST_SHARED_FAULTS: usize = 5;

/// The gate's findings.
pub struct Judgement {
    /// The head's cells and those that only the base has, each with its verdict.
    pub cells: Vec<Cell>,
    /// What was not compared, and why.
    pub notes: Vec<String>,
    /// What was asked for and not judged, apart from the cells that say so themselves.
    pub unjudged: Vec<String>,
}

impl Comparison {
    /// Measures whatever is live, and judges every cell.
    pub fn run(&self, progress: &impl Progress) -> Result<Judgement, CannotGate> {
        let jobs = &mut Jobs::new(self.seed);
        progress.expect(self.base.planned().len() + self.head.planned().len());
        let mut base = self.base.cells(jobs, || progress.step())?;
        let mut head = self.head.cells(jobs, || progress.step())?;
        let mut timings = self.time([&mut base, &mut head], jobs, progress)?;
        let unchecked = match self.check(&mut base, &mut head) {
            Err(CannotGate::Check(why)) => Some(why),
            checked => checked.map(|()| None)?,
        };
        let ran = |cells: &Cells, key: &Key| cells.get(key).is_some_and(|c| c.status.is_judged());
        let is_compared =
            |key| is_ok(&base, key) && ran(&head, key) || ran(&base, key) && is_ok(&head, key);
        let mut notes = self.notes(&base, &head);
        let moved = timings.iter().filter(|(_, changes)| {
            changes.iter().any(|c| c.verdict == Verdict::Same && c.detail.is_some())
        });
        notes.extend(moved.map(|(key, _)| {
            format!("Layout: {key} is slower, but executes the very same instructions at other addresses.")
        }));
        let shared = head
            .values()
            .filter(|cell| cell.is_fault() && base.get(&cell.key).is_some_and(Cell::is_fault));
        notes.extend(
            shared.filter(|cell| cell.same_cause_as.is_none()).take(MOST_SHARED_FAULTS).map(
                |cell| {
                    format!(
                        "Both sides fail {}: {}.",
                        cell.key,
                        cell.detail.as_deref().unwrap_or_default()
                    )
                },
            ),
        );

        let mut cells = Vec::new();
        for key in BTreeSet::from_iter(base.keys().chain(head.keys())) {
            if let Some(ours) = head.get(key).filter(|cell| cell.hazard.is_some()) {
                let changes = Vec::from_iter(hazards::judge(base.get(key), ours));
                let evidence = Vec::from_iter(
                    (ours.status.is_judged() || ours.holds.is_some()).then(|| "check".into()),
                );
                cells.push(Cell { evidence, ..self.judged(Some(ours), None, changes) });
                continue;
            }
            let mut changes = Vec::from_iter(exact::status(base.get(key), head.get(key)));
            let mut evidence = Vec::new();
            if ran(&base, key) && ran(&head, key) {
                evidence.push(exact::STATUS.to_owned());
            }
            if is_ok(&base, key) && is_ok(&head, key) {
                changes.append(timings.entry(key.clone()).or_default());
                changes.extend(self.figures(&base[key], &head[key], jobs)?);
            }
            let figures = changes.iter().filter(|change| change.metric != exact::STATUS);
            evidence.extend(figures.map(|change| change.metric.clone()));
            cells.push(Cell { evidence, ..self.judged(head.get(key), base.get(key), changes) });
        }

        let mut unjudged = Vec::from_iter(
            [&self.base, &self.head].map(|side| side.gap.clone()).into_iter().flatten(),
        );
        unjudged.extend(unchecked);
        self.explain(&mut cells);
        if base.keys().any(is_compared) {
            unjudged.extend(coverage::too_noisy(&cells));
            unjudged.extend(coverage::removed(&cells, &self.rules));
            unjudged.extend(coverage::unjudged_names(&cells, &self.named));
            unjudged.extend(self.rules.unmeasured_budgets(&Vec::from_iter(head.into_values())));
        } else {
            unjudged.push(CannotGate::NothingCompared.to_string());
        }
        Ok(Judgement { cells, notes, unjudged })
    }

    /// Adds both sides' hazards to their cells, if the head's suite asks for that. A stored base is
    /// checked against only if it has hazards of its own.
    fn check(&self, base: &mut Cells, head: &mut Cells) -> Result<(), CannotGate> {
        let Some(checker) = &self.head.checker else { return Ok(()) };
        let stored = Cells::from_iter(base.extract_if(.., |_, cell| cell.hazard.is_some()));
        let is_wanted = self.head.plan().is_some_and(|plan| plan.checks);
        if is_wanted && (self.base.checker.is_some() || !stored.is_empty()) {
            let [theirs, ours] = hazards::gather(self.base.checker.as_deref(), stored, &**checker)?;
            base.extend(theirs.into_iter().filter(|(key, _)| ours.contains_key(key)));
            head.extend(ours);
        }
        Ok(())
    }

    /// Gives each regressed cell its cause, and a command that judges that cell alone.
    fn explain(&self, cells: &mut [Cell]) {
        for at in 0..cells.len() {
            let cause = cause::of(&cells[at], cells);
            let cell = &mut cells[at];
            if cause.is_some() && (cell.hazard.is_none() || cell.repeat.is_none()) {
                let flags =
                    if cell.hazard.is_none() { cause::flags(&cell.key) } else { Vec::new() };
                cell.repeat =
                    shlex::try_join(self.command.iter().chain(&flags).map(String::as_str)).ok();
            }
            cell.cause = cause;
        }
    }

    fn same_toolchain(&self) -> bool {
        let (base, head) = (&self.base.build, &self.head.build);
        (&base.rustc, &base.target) == (&head.rustc, &head.target)
    }

    fn figures(
        &self,
        base: &Cell,
        head: &Cell,
        jobs: &mut Jobs,
    ) -> Result<Vec<Change>, CannotGate> {
        let mut runs = [vec![base.clone()], vec![head.clone()]];
        let judge = |runs: &[Vec<Cell>; 2]| {
            exact::figures(&runs[0], &runs[1], &self.rules, self.same_toolchain())
        };
        for _ in 0..REPEATS {
            if judge(&runs).iter().all(|change| {
                change.verdict == Verdict::Same || change.metric == metric::INSTRUCTIONS
            }) {
                break;
            }
            for (side, runs) in [&self.base, &self.head].into_iter().zip(&mut runs) {
                if let Some(workers) = side.workers() {
                    runs.push(
                        workers
                            .exact(jobs, &head.key, head.origin)
                            .ok_or(CannotGate::Interrupted)?,
                    );
                }
            }
        }
        let failed_again = runs[1]
            .iter()
            .filter(|cell| cell.status.is_failure() || cell.is_unjudged())
            .find_map(|cell| exact::status(Some(base), Some(cell)));
        Ok(judge(&runs).into_iter().chain(failed_again).collect())
    }

    fn judged(&self, head: Option<&Cell>, base: Option<&Cell>, mut changes: Vec<Change>) -> Cell {
        let mut cell = head.or(base).expect("one side has the cell").clone();
        // Growing, slowing or refusing can be a choice. A wrong answer, crash or hang cannot.
        if let Some(reason) = self.rules.accepted(&cell.key).filter(|_| !cell.is_fault()) {
            for change in
                changes.iter_mut().filter(|change| change.verdict >= Verdict::Inconclusive)
            {
                let is_unjudged = change.verdict == Verdict::Unjudged;
                let excused = if is_unjudged { Verdict::Skipped } else { Verdict::Same };
                (change.verdict, change.detail) = (excused, Some(format!("accepted: {reason}")));
            }
        }
        changes.extend(head.into_iter().flat_map(|head| exact::over_budget(head, &self.rules)));
        cell.verdict = changes.iter().map(|change| change.verdict).max().or(Some(Verdict::Same));
        cell.changes = changes;
        cell
    }

    fn notes(&self, base: &Cells, head: &Cells) -> Vec<String> {
        let mut notes = Vec::new();
        if self.base.workers().and(self.head.workers()).is_none() {
            notes.push("Time was not judged: timings from another run or machine never fail a build. Stored results count for statuses and exact figures only.".into());
        }
        if !head.values().any(|cell| cell.hazard.is_some()) {
            notes.push("Correctness was not checked, beyond the workloads' own answers.".into());
        }
        let counted = |cells: &Cells| {
            cells.values().any(|cell| cell.metrics.contains_key(metric::INSTRUCTIONS))
        };
        match (counted(base), counted(head)) {
            (true, true) => {}
            (false, false) => notes.push(
                "Instructions: not measured. `gate --since` counts them, with valgrind.".into(),
            ),
            (_, on_head) => notes.push(format!(
                "Instructions: not measured for the {}, so not compared.",
                if on_head { "base" } else { "head" }
            )),
        }
        if !self.same_toolchain() {
            let toolchain = |side: &Side| {
                format!(
                    "{} for {}",
                    side.build.rustc,
                    side.build.target.as_deref().unwrap_or("an unknown target")
                )
            };
            let (base, head) = (toolchain(&self.base), toolchain(&self.head));
            notes.push(format!("The base was built by {base} and the head by {head}, so changes in instructions and Rust tables' memory are inconclusive."));
        }
        notes.extend(
            self.rules
                .idle(base.keys().chain(head.keys()))
                .iter()
                .map(|pattern| format!("The rule for {pattern:?} matches no cell.")),
        );
        notes
    }
}
