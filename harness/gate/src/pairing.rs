//! Timing two sides against each other.

use crate::CannotGate;
use crate::timing::{LOOKS, Ratios, Test};
use fastrand::Rng;
use std::time::{Duration, Instant};
use tidbench_measure::{Fault, Job, Stop, Workers};
use tidbench_results::{Change, Verdict, metric, stats};

/// Short enough that most turns fit between two of the scheduler's interruptions, and that both
/// sides meet the same clock speed and neighbours.
const TURN: Duration = Duration::from_micros(300);
/// Turns per side in one pair of processes.
const TURNS: usize = 15;
/// A turn is at least one pass, which on a large table is far longer than [`TURN`]. So a pair takes no
/// further turn after this long.
const LONGEST_TURNS: Duration = Duration::from_millis(25);
/// Added to both sides' stalls, in nanoseconds, so that one page fault more is no doubling.
const HARMLESS_STALL: f64 = 50_000.0;
/// How many more processes one side gets in which to show a fault that the other has shown.
const RETRIES: usize = 30;
const LONGEST_RETRIES: Duration = Duration::from_secs(3);

/// One metric of one cell: a figure from each side, for each pair of processes so far.
struct Series {
    metric: &'static str,
    test: Test,
    ratios: Ratios,
    figures: [Vec<f64>; 2],
}

impl Series {
    fn new(metric: &'static str, test: Test) -> Self {
        Self { metric, test, ratios: Ratios::default(), figures: Default::default() }
    }

    fn is_open(&self) -> bool {
        self.test.verdict(self.test.telling(&self.ratios)).is_none()
    }

    /// Adds a pair of processes from the base's and the head's figure in each turn. `ratio` compares two.
    fn record(&mut self, turns: [Vec<f64>; 2], ratio: impl Fn(f64, f64) -> f64) {
        let ratios =
            Vec::from_iter(turns[0].iter().zip(&turns[1]).map(|(&base, &head)| ratio(base, head)));
        self.ratios.typical.extend(stats::median(&ratios));
        self.ratios.total.push(ratio(turns[0].iter().sum(), turns[1].iter().sum()));
        for (figures, turns) in self.figures.iter_mut().zip(&turns) {
            figures.extend(stats::median(turns));
        }
    }

    fn change(&self) -> Option<Change> {
        let [base, head] = self.figures.each_ref().map(|figures| stats::median(figures));
        self.test.change(self.metric, self.test.telling(&self.ratios), base, head)
    }
}

/// One cell's samples so far.
pub(crate) struct PairedSamples {
    pub(crate) job: Job,
    time: Series,
    stall: Option<Series>,
    /// What the head's times are multiplied by. Only calibration sets it.
    handicap: f64,
    /// It needs more samples.
    is_open: bool,
    /// The time that its samples have taken.
    spent: Duration,
    /// How the base and the head failed, if they did.
    pub(crate) faults: [Option<Fault>; 2],
}

impl PairedSamples {
    /// `stall` is the test for stalls, if they are measured too.
    pub(crate) fn new(job: Job, time: Test, stall: Option<Test>) -> Self {
        let stall = stall.map(|test| Series::new(metric::STALL_NS, test));
        Self {
            job,
            time: Series::new(metric::NS_PER_OP, time),
            stall,
            handicap: 1.0,
            is_open: true,
            spent: Duration::ZERO,
            faults: [None, None],
        }
    }

    /// Empty samples of the same cell, in which the head's times are stretched by `handicap`.
    pub(crate) fn slowed(&self, handicap: f64) -> Self {
        Self { handicap, ..Self::new(self.job.clone(), self.time.test, None) }
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        [&self.time].into_iter().chain(&self.stall)
    }

    fn is_suspect(&self) -> bool {
        let seems_worse = |series: &Series| {
            stats::median(&series.ratios.typical) > Some(1.0 + series.test.threshold)
        };
        self.series().any(seems_worse)
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        self.series().filter_map(Series::change).collect()
    }

    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.changes().iter().map(|change| change.verdict).max()
    }

    /// The head's nanoseconds per operation, one for each process.
    pub(crate) fn head_times(&self) -> &[f64] {
        &self.time.figures[1]
    }

    /// Takes a sample from a fresh process of each side. Workers pin themselves in the same way, so
    /// both run on the same cores. An error says which side stopped, 0 being the base.
    fn sample(&mut self, sides: [&Workers; 2], rng: &mut Rng) -> Result<(), (usize, Stop)> {
        let mut either_order = || if rng.bool() { [0, 1] } else { [1, 0] };
        let mut samplers = [None, None];
        for side in either_order() {
            samplers[side] = Some(sides[side].start(&self.job, TURN).map_err(|stop| (side, stop))?);
        }
        let mut samplers = samplers.map(|sampler| sampler.expect("both were started"));
        if self.time.is_open() {
            let (mut turns, started) = ([Vec::new(), Vec::new()], Instant::now());
            while turns[0].is_empty() || turns[0].len() < TURNS && started.elapsed() < LONGEST_TURNS
            {
                for side in either_order() {
                    turns[side]
                        .push(samplers[side].sample().map_err(|stop| (side, stop))?.ns_per_op());
                }
            }
            self.time.record(turns, |base, head| self.handicap * head / base);
        }
        if let Some(series) = self.stall.as_mut().filter(|series| series.is_open()) {
            let mut stalls = [Vec::new(), Vec::new()];
            for side in either_order() {
                stalls[side].push(samplers[side].stall().map_err(|stop| (side, stop))? as f64);
            }
            series.record(stalls, |base, head| (head + HARMLESS_STALL) / (base + HARMLESS_STALL));
        }
        Ok(())
    }

    /// Notes that `side` failed. A race that both sides have shows in one of them first, so the other
    /// gets its chance to fail too.
    fn fail(&mut self, sides: [&Workers; 2], side: usize, fault: Fault) -> Result<(), CannotGate> {
        self.faults[side] = Some(fault);
        let started = Instant::now();
        let attempt = |_| {
            let mut sampler = sides[1 - side].start(&self.job, TURN)?;
            (0..TURNS).try_for_each(|_| sampler.sample().map(drop))
        };
        match (0..RETRIES).take_while(|_| started.elapsed() < LONGEST_RETRIES).try_for_each(attempt)
        {
            Ok(()) => {}
            Err(Stop::Fault(fault)) => self.faults[1 - side] = Some(fault),
            Err(Stop::Interrupted) => return Err(CannotGate::Interrupted),
        }
        Ok(())
    }
}

/// Samples the cells until each is decided, calling `decided` as it is. After `allowed`, only those that
/// have had no first look go on, and for as long again those that seem slower.
///
/// The cell that has had the least time goes next. So a noisy spell costs many cells one sample and no
/// cell many, and a slow cell cannot starve the quick ones.
pub(crate) fn decide(
    cells: &mut [PairedSamples],
    sides: [&Workers; 2],
    allowed: Duration,
    mut decided: impl FnMut(),
) -> Result<(), CannotGate> {
    let (mut rng, started) = (Rng::new(), Instant::now());
    loop {
        let elapsed = started.elapsed();
        let may_go_on = |cell: &&mut PairedSamples| {
            let has_time = elapsed < if cell.is_suspect() { 2 * allowed } else { allowed };
            cell.is_open && (has_time || cell.head_times().len() < LOOKS[0])
        };
        let Some(cell) = cells.iter_mut().filter(may_go_on).min_by_key(|cell| cell.spent) else {
            return Ok(());
        };
        match cell.sample(sides, &mut rng) {
            Ok(()) => {}
            Err((side, Stop::Fault(fault))) => cell.fail(sides, side, fault)?,
            Err((_, Stop::Interrupted)) => return Err(CannotGate::Interrupted),
        }
        cell.spent += started.elapsed() - elapsed;
        cell.is_open = cell.faults == [None, None] && cell.series().any(Series::is_open);
        if !cell.is_open {
            decided();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a cell whose pairs all have these turns, and how many pairs it took.
    fn decided(base: impl Fn(usize) -> f64, head: impl Fn(usize) -> f64) -> (Verdict, usize) {
        let mut series = Series::new(metric::NS_PER_OP, Test { threshold: 0.015, cells: 30 });
        while series.is_open() {
            let turns = [(0..TURNS).map(&base).collect(), (0..TURNS).map(&head).collect()];
            series.record(turns, |base, head| head / base);
        }
        (series.change().unwrap().verdict, series.figures[1].len())
    }

    #[test]
    fn drift_cancels_because_neighbouring_turns_are_compared() {
        let drift = |turn| 1.0 + turn as f64;
        assert_eq!(decided(drift, drift), (Verdict::Same, 6));
        assert_eq!(decided(drift, |turn| 1.03 * drift(turn)), (Verdict::Regressed, 16));
    }

    #[test]
    fn one_disturbed_turn_is_overlooked_unless_it_is_a_long_stall() {
        let stalled_by = |extra| move |turn| if turn == 3 { 1.0 + extra } else { 1.0 };
        assert_eq!(decided(|_| 1.0, stalled_by(1.0)).0, Verdict::Same);
        assert_eq!(decided(|_| 1.0, stalled_by(20.0)).0, Verdict::Regressed);
    }
}
