//! Gathering the evidence, and putting it together.

use crate::pairing::{self, PairedSamples};
use crate::timing::Test;
use crate::{CannotGate, Rules, Side, coverage, exact};
use std::collections::{BTreeMap, BTreeSet};
use tidbench_measure::Jobs;
use tidbench_results::{Cell, Change, Key, Metric, Status, Verdict, metric};

/// How often an exact figure that differs is measured again, in case it is not exact after all: a
/// plug-in's mappings may fall differently on pages, and a real GPU's ring follows its speed.
const REPEATS: usize = 4;

/// Told how much work there is, and as each piece is done.
pub trait Progress {
    /// So many more pieces are to come.
    fn expect(&self, pieces: usize);
    /// One is done.
    fn step(&self);
}

/// What to compare.
pub struct Comparison {
    /// Before.
    pub base: Side,
    /// After.
    pub head: Side,
    /// The settings.
    pub rules: Rules,
    /// The seed of the ids. With a stored side it must be that run's.
    pub seed: u64,
    /// The workloads and strategies that the user named, each of which must be judged.
    pub named: Vec<String>,
    /// Whether to time even the cells that the suite does not, as the user has named their workload.
    pub times_every_cell: bool,
}

/// The gate's findings.
pub struct Judgement {
    /// The head's cells and those that only the base has, each with its verdict.
    pub cells: Vec<Cell>,
    /// What was not compared, and why.
    pub notes: Vec<String>,
    /// What was asked for and not judged, apart from the cells that say so themselves.
    pub unjudged: Vec<String>,
}

type Cells = BTreeMap<Key, Cell>;

fn is_ok(cells: &Cells, key: &Key) -> bool {
    cells.get(key).is_some_and(|cell| cell.status == Status::Ok)
}

impl Comparison {
    /// Measures whatever is live, and judges every cell.
    pub fn run(&self, progress: &impl Progress) -> Result<Judgement, CannotGate> {
        let jobs = &mut Jobs::new(self.seed);
        progress.expect(self.base.planned().len() + self.head.planned().len());
        let mut base = self.base.cells(jobs, || progress.step())?;
        let mut head = self.head.cells(jobs, || progress.step())?;
        let mut timings = self.time([&mut base, &mut head], jobs, progress)?;
        let ran = |cells: &Cells, key: &Key| cells.get(key).is_some_and(|c| c.status.is_judged());
        let is_compared =
            |key| is_ok(&base, key) && ran(&head, key) || ran(&base, key) && is_ok(&head, key);
        let notes = self.notes(&base, &head);

        let mut cells = Vec::new();
        for key in BTreeSet::from_iter(base.keys().chain(head.keys())) {
            let mut changes = Vec::from_iter(exact::status(base.get(key), head.get(key)));
            let mut evidence = Vec::new();
            if ran(&base, key) && ran(&head, key) {
                evidence.push(exact::STATUS.to_owned());
            }
            if is_ok(&base, key) && is_ok(&head, key) {
                changes.extend(timings.remove(key));
                changes.extend(self.figures(&base[key], &head[key], jobs)?);
            }
            let figures = changes.iter().filter(|change| change.metric != exact::STATUS);
            evidence.extend(figures.map(|change| change.metric.clone()));
            cells.push(Cell { evidence, ..self.judged(head.get(key), base.get(key), changes) });
        }

        let mut unjudged = Vec::from_iter(
            [&self.base, &self.head].map(|side| side.gap.clone()).into_iter().flatten(),
        );
        if base.keys().any(is_compared) {
            unjudged.extend(coverage::removed(&cells, &self.rules));
            unjudged.extend(coverage::unjudged_names(&cells, &self.named));
            unjudged.extend(self.rules.unmeasured_budgets(&Vec::from_iter(head.into_values())));
        } else {
            unjudged.push(CannotGate::NothingCompared.to_string());
        }
        Ok(Judgement { cells, notes, unjudged })
    }

    /// Empty samples for each cell whose time is judged and that works on both sides.
    pub(crate) fn pairs(&self, [base, head]: [&Cells; 2], jobs: &mut Jobs) -> Vec<PairedSamples> {
        let mut timed = self.head.planned();
        timed.retain(|(key, _, is_steady)| {
            (*is_steady || self.times_every_cell) && is_ok(base, key) && is_ok(head, key)
        });
        let test = |key, is_steady| Test {
            threshold: match is_steady {
                true => self.rules.threshold(key, metric::NS_PER_OP),
                false => self.rules.unsteady_threshold(key),
            },
            cells: timed.len(),
        };
        timed
            .iter()
            .filter_map(|(key, _, is_steady)| {
                Some(PairedSamples::new(jobs.job(key).ok()?, test(key, *is_steady)))
            })
            .collect()
    }

    /// A fault that shows only now becomes that side's status.
    fn time(
        &self,
        cells: [&mut Cells; 2],
        jobs: &mut Jobs,
        progress: &impl Progress,
    ) -> Result<BTreeMap<Key, Change>, CannotGate> {
        let Some(sides) = self.base.workers().zip(self.head.workers()) else {
            return Ok(BTreeMap::new());
        };
        let mut pairs = self.pairs([cells[0], cells[1]], jobs);
        progress.expect(pairs.len());
        pairing::decide(&mut pairs, sides.into(), &mut fastrand::Rng::new(), || progress.step())?;
        for paired in &pairs {
            const PLANNED: &str = "only cells that both sides have are paired";
            if let Some((side, fault)) = paired.fault.clone() {
                fault.mark(cells[side].get_mut(&paired.job.key).expect(PLANNED));
            } else if let Some(time) = Metric::sampled(paired.head_times().to_vec()) {
                cells[1]
                    .get_mut(&paired.job.key)
                    .expect(PLANNED)
                    .metrics
                    .insert(metric::NS_PER_OP.into(), time);
            }
        }
        Ok(pairs
            .iter()
            .filter_map(|paired| Some((paired.job.key.clone(), paired.change()?)))
            .collect())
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
        let counted = |cells: &Cells| {
            cells.values().any(|cell| cell.metrics.contains_key(metric::INSTRUCTIONS))
        };
        match (counted(base), counted(head)) {
            (true, true) => {}
            (false, false) => {
                notes.push("Instructions: not measured. scripts/gate counts them.".into())
            }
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
