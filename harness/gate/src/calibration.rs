//! What the gate can and cannot see on this machine.
//!
//! Each trial gates the base against the head, which should be the same code. Then it gates one of
//! the steadiest cells again with the head's fresh, real timings stretched by each of a few known amounts.

use crate::pairing::{self, PairedSamples};
use crate::{CannotGate, Comparison, Progress};
use itertools::Itertools;
use std::fmt;
use tidbench_measure::Jobs;
use tidbench_results::{Verdict, metric::NS_PER_OP};

/// The known slowdowns, in percent.
const SLOWDOWNS: [u32; 6] = [2, 3, 4, 5, 10, 20];
/// A slowdown is detectable if this share of the trials catch it.
const RELIABLY: f64 = 0.95;

/// The counts from a calibration.
#[derive(Debug, Default)]
pub struct Calibration {
    trials: usize,
    cells: usize,
    false_alarms: usize,
    inconclusive: usize,
    caught: [usize; SLOWDOWNS.len()],
}

impl Comparison {
    /// Runs `trials` trials. Both sides must be live.
    pub fn calibrate(
        &self,
        trials: usize,
        progress: &impl Progress,
    ) -> Result<Calibration, CannotGate> {
        let sides =
            self.base.workers().zip(self.head.workers()).ok_or(CannotGate::NothingCompared)?.into();
        let (jobs, rng) = (&mut Jobs::new(self.seed), &mut fastrand::Rng::new());
        let cells = [self.base.cells(jobs, || ())?, self.head.cells(jobs, || ())?];
        let mut found = Calibration { trials, ..Calibration::default() };
        let threshold = |cell: &PairedSamples| self.rules.threshold(&cell.job.key, NS_PER_OP);
        progress.expect(trials);
        for _ in 0..trials {
            let mut pairs = self.pairs(cells.each_ref(), jobs);
            found.cells = pairs.len();
            let steadiest = pairs.iter().min_set_by(|a, b| threshold(a).total_cmp(&threshold(b)));
            let chosen = rng.choice(steadiest).ok_or(CannotGate::NothingCompared)?;
            let slowed = SLOWDOWNS.map(|percent| chosen.slowed(1.0 + f64::from(percent) / 100.0));
            pairs.extend(slowed);
            pairing::decide(&mut pairs, sides, self.time_allowed(), || ())?;

            let (equal, slowed) = pairs.split_at(found.cells);
            let verdicts = equal.iter().filter_map(PairedSamples::verdict).counts();
            found.false_alarms +=
                usize::from(verdicts.keys().any(|&verdict| verdict >= Verdict::Unjudged));
            found.inconclusive += verdicts.get(&Verdict::Inconclusive).unwrap_or(&0);
            for (caught, paired) in found.caught.iter_mut().zip(slowed) {
                *caught += usize::from(paired.verdict() == Some(Verdict::Regressed));
            }
            progress.step();
        }
        Ok(found)
    }
}

impl Calibration {
    /// The smallest slowdown from which on all are caught reliably.
    fn smallest_detectable(&self) -> Option<u32> {
        let is_reliable =
            |(_, caught): &(u32, usize)| *caught as f64 >= RELIABLY * self.trials as f64;
        SLOWDOWNS
            .into_iter()
            .zip(self.caught)
            .rev()
            .take_while(is_reliable)
            .last()
            .map(|(percent, _)| percent)
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { trials, cells, false_alarms, inconclusive, .. } = self;
        writeln!(f, "False alarms: {false_alarms} of {trials} runs of {cells} timed cells.")?;
        writeln!(f, "Inconclusive: {inconclusive} of {} cells.", trials * cells)?;
        let caught = SLOWDOWNS
            .iter()
            .zip(self.caught)
            .map(|(percent, caught)| format!("{percent}% in {caught}"))
            .join(", ");
        writeln!(
            f,
            "One cell slowed down (modelled, by stretching real timings) was caught, of {trials} runs: {caught}."
        )?;
        match self.smallest_detectable() {
            Some(percent) => writeln!(f, "Smallest detectable change: {percent}%."),
            None => writeln!(
                f,
                "Smallest detectable change: more than {}%. Gate this machine on exact figures only.",
                SLOWDOWNS[SLOWDOWNS.len() - 1]
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lucky_small_slowdown_is_not_called_detectable() {
        let smallest = |caught| {
            Calibration { trials: 20, caught, ..Calibration::default() }.smallest_detectable()
        };
        assert_eq!(smallest([20, 3, 19, 20, 20, 20]), Some(4));
        assert_eq!(smallest([0, 0, 0, 0, 0, 18]), None);
    }
}
