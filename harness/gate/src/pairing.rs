//! Timing two sides against each other.

use crate::CannotGate;
use crate::timing::{Ratios, Test};
use fastrand::Rng;
use std::time::Duration;
use tidbench_measure::{Fault, Job, Stop, Workers};
use tidbench_results::{Change, Verdict, stats};

/// Short enough that most turns fit between two of the scheduler's interruptions, and that both
/// sides meet the same clock speed and neighbours.
const TURN: Duration = Duration::from_micros(300);
/// Turns per side in one pair of processes.
const TURNS: usize = 15;

/// One cell's samples so far.
pub(crate) struct PairedSamples {
    pub(crate) job: Job,
    pub(crate) test: Test,
    /// What the head's times are multiplied by. Only calibration sets it.
    pub(crate) handicap: f64,
    ratios: Ratios,
    times: [Vec<f64>; 2],
    /// The side, 0 for the base, that failed, and how.
    pub(crate) fault: Option<(usize, Fault)>,
}

impl PairedSamples {
    pub(crate) fn new(job: Job, test: Test) -> Self {
        Self {
            job,
            test,
            handicap: 1.0,
            ratios: Ratios::default(),
            times: Default::default(),
            fault: None,
        }
    }

    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.test.verdict(self.test.telling(&self.ratios))
    }

    fn is_open(&self) -> bool {
        self.fault.is_none() && self.verdict().is_none()
    }

    pub(crate) fn change(&self) -> Option<Change> {
        self.test.change(
            self.test.telling(&self.ratios),
            stats::median(&self.times[0]),
            stats::median(&self.times[1]),
        )
    }

    /// The head's nanoseconds per operation, one for each process.
    pub(crate) fn head_times(&self) -> &[f64] {
        &self.times[1]
    }

    /// Takes a sample from a fresh process of each side. Workers pin themselves in the same way, so
    /// both run on the same cores.
    fn sample(&mut self, sides: [&Workers; 2], rng: &mut Rng) -> Result<(), (usize, Stop)> {
        let mut either_order = || if rng.bool() { [0, 1] } else { [1, 0] };
        let mut samplers = [None, None];
        for side in either_order() {
            samplers[side] = Some(sides[side].start(&self.job, TURN).map_err(|stop| (side, stop))?);
        }
        let mut samplers = samplers.map(|sampler| sampler.expect("both were started"));
        let mut turns = [[0.0; TURNS]; 2];
        for (turn, side) in (0..TURNS).flat_map(|turn| either_order().map(|side| (turn, side))) {
            turns[side][turn] = samplers[side].sample().map_err(|stop| (side, stop))?.ns_per_op();
        }
        self.record(turns);
        Ok(())
    }

    /// Adds one pair of processes, from the base's and the head's time in each turn.
    fn record(&mut self, turns: [[f64; TURNS]; 2]) {
        let ratios = Vec::from_iter(
            turns[0].iter().zip(&turns[1]).map(|(base, head)| self.handicap * head / base),
        );
        self.ratios.typical.extend(stats::median(&ratios));
        let [base, head] = turns.map(|turns| turns.iter().sum::<f64>());
        self.ratios.total.push(self.handicap * head / base);
        self.times
            .iter_mut()
            .zip(&turns)
            .for_each(|(times, turns)| times.extend(stats::median(turns)));
    }
}

/// Samples every cell until it is decided, calling `decided` for each. They take turns, so that a
/// noisy spell costs many cells one sample and no cell many.
pub(crate) fn decide(
    pairs: &mut [PairedSamples],
    sides: [&Workers; 2],
    rng: &mut Rng,
    mut decided: impl FnMut(),
) -> Result<(), CannotGate> {
    while pairs.iter().any(PairedSamples::is_open) {
        for paired in pairs.iter_mut().filter(|paired| paired.is_open()) {
            match paired.sample(sides, rng) {
                Ok(()) => {}
                Err((side, Stop::Fault(fault))) => paired.fault = Some((side, fault)),
                Err((_, Stop::Interrupted)) => return Err(CannotGate::Interrupted),
            }
            if !paired.is_open() {
                decided();
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use tidbench_measure::Jobs;
    use tidbench_results::Key;

    /// The verdict on a cell whose pairs all have these turns, and how many pairs it took.
    fn decided(base: impl Fn(usize) -> f64, head: impl Fn(usize) -> f64) -> (Verdict, usize) {
        let job = Jobs::new(1).job(&Key { pattern: Some("dense".into()), ..Key::default() });
        let mut paired = PairedSamples::new(job.unwrap(), Test { threshold: 0.015, cells: 30 });
        while paired.is_open() {
            paired.record([std::array::from_fn(&base), std::array::from_fn(&head)]);
        }
        (paired.change().unwrap().verdict, paired.head_times().len())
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
