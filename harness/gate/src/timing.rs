//! Verdicts on time, from paired samples.
//!
//! A sample is the head's time over the base's, in one pair of fresh processes. The test is the sign
//! test, so it assumes only that pairs are independent. It looks at the samples a few times as they
//! come in, and stops as soon as a cell is cleared or convicted. The chance that it convicts any cell
//! of a suite whose true ratios are within their thresholds is at most [`FALSE_ALARMS`].

use crate::exact::change;
use tidbench_results::{Change, Metric, Verdict, metric, stats};

/// The numbers of samples at which a cell is looked at.
pub const LOOKS: [usize; 5] = [6, 16, 28, 44, 64];
/// The chance of a false alarm in one run, shared evenly among the cells, their two kinds of
/// ratio, and the looks that can convict.
pub const FALSE_ALARMS: f64 = 0.01;

/// Total times are noisy, so they are followed up only when they are this much worse.
const STALLING: f64 = 1.25;

/// The head's time over the base's, one of each kind for every pair of processes.
#[derive(Default)]
pub(crate) struct Ratios {
    /// Of the median turn, which a busy machine hardly disturbs.
    pub(crate) typical: Vec<f64>,
    /// Of all turns together, which shows a stall that hits only some of them.
    pub(crate) total: Vec<f64>,
}

/// The test for one cell of a suite.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// The rise that is tolerated, as a fraction.
    pub threshold: f64,
    /// How many cells of the suite are timed.
    pub cells: usize,
}

impl Test {
    /// The interval that convicts. The first look is for clearing only.
    fn strict(&self, ratios: &[f64]) -> Option<(f64, f64)> {
        let one_tail = FALSE_ALARMS / (self.cells * 2 * (LOOKS.len() - 1)) as f64;
        stats::median_interval(ratios, 1.0 - 2.0 * one_tail).filter(|_| ratios.len() > LOOKS[0])
    }

    /// The verdict, or `None` while the cell needs more samples.
    pub fn verdict(&self, ratios: &[f64]) -> Option<Verdict> {
        let look = LOOKS.iter().position(|&samples| samples == ratios.len())?;
        let (slower, faster) = (1.0 + self.threshold, 1.0 / (1.0 + self.threshold));
        let (_, high) = stats::median_interval(ratios, stats::CONFIDENCE)?;
        let is_last = look + 1 == LOOKS.len();
        match self.strict(ratios) {
            Some((low, _)) if low > slower => Some(Verdict::Regressed),
            Some((_, high)) if high < faster => Some(Verdict::Improved),
            // What seems faster is followed up too, but can never fail or hold up the gate.
            _ if high <= slower && (high >= faster || is_last) => Some(Verdict::Same),
            _ => is_last.then_some(Verdict::Inconclusive),
        }
    }

    /// The ratios that decide.
    pub(crate) fn telling<'a>(&self, ratios: &'a Ratios) -> &'a [f64] {
        let stalls = stats::median(&ratios.total) > Some(STALLING.max(1.0 + self.threshold));
        if stalls && self.verdict(&ratios.typical) != Some(Verdict::Regressed) {
            &ratios.total
        } else {
            &ratios.typical
        }
    }

    /// The evidence, once there is a verdict. `base` and `head` are in nanoseconds.
    pub(crate) fn change(
        &self,
        ratios: &[f64],
        base: Option<f64>,
        head: Option<f64>,
    ) -> Option<Change> {
        let (verdict, ratio) = (self.verdict(ratios)?, Metric::sampled(ratios.to_vec())?);
        let detail = (verdict == Verdict::Inconclusive).then(|| {
            // Convicting takes the strict interval to clear the threshold.
            let margin = self.strict(ratios).map_or(f64::INFINITY, |(low, _)| ratio.value / low);
            format!(
                "{} process pairs could have shown a slowdown of {:.1}% or more",
                ratios.len(),
                100.0 * ((1.0 + self.threshold) * margin - 1.0)
            )
        });
        Some(Change {
            base,
            head,
            ratio: Some(ratio),
            ..change(metric::NS_PER_OP, verdict, detail)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    const TEST: Test = Test { threshold: 0.025, cells: 40 };

    /// Samples until there is a verdict. Noise is even within `spread`, and one pair in 20 is wild.
    fn trial(rng: &mut Rng, ratio: f64, spread: f64) -> (Verdict, Vec<f64>) {
        let mut ratios = Vec::new();
        loop {
            let spread = if rng.u8(..20) == 0 { 0.5 } else { spread };
            ratios.push(ratio * (spread * (2.0 * rng.f64() - 1.0)).exp());
            if let Some(verdict) = TEST.verdict(&ratios) {
                return (verdict, ratios);
            }
        }
    }

    fn count(verdict: Verdict, trials: usize, ratio: f64, spread: f64) -> usize {
        let mut rng = Rng::with_seed(1);
        (0..trials).filter(|_| trial(&mut rng, ratio, spread).0 == verdict).count()
    }

    #[test]
    fn equal_code_is_never_convicted_however_noisy() {
        for spread in [0.01, 0.05, 0.3] {
            assert_eq!(count(Verdict::Regressed, 400, 1.0, spread), 0);
        }
    }

    #[test]
    fn the_error_bound_holds_right_at_the_threshold() {
        // A hundred suites, so the bound allows one alarm on average.
        assert!(count(Verdict::Regressed, 100 * TEST.cells, 1.0 + TEST.threshold, 0.02) <= 3);
    }

    #[test]
    fn five_percent_is_convicted_and_a_speed_up_is_not() {
        assert!(count(Verdict::Regressed, 200, 1.05, 0.025) >= 198);
        assert!(count(Verdict::Improved, 200, 0.9, 0.025) >= 120);
        assert_eq!(count(Verdict::Regressed, 200, 0.9, 0.025), 0);
    }

    #[test]
    fn a_stall_that_the_typical_turn_misses_is_convicted() {
        let verdict = |total| {
            TEST.verdict(TEST.telling(&Ratios { typical: vec![1.0; 16], total: vec![total; 16] }))
        };
        assert_eq!([1.1, 3.0].map(verdict), [Some(Verdict::Same), Some(Verdict::Regressed)]);
    }

    #[test]
    fn only_suspects_get_more_samples() {
        assert_eq!(TEST.verdict(&[1.0; 6]), Some(Verdict::Same));
        assert_eq!(TEST.verdict(&[2.0; 6]), None);
        assert_eq!(TEST.verdict(&[2.0; 16]), Some(Verdict::Regressed));
    }

    #[test]
    fn an_inconclusive_cell_says_what_it_could_have_seen() {
        let ratios = Vec::from_iter((0..64).map(|n| 0.72 + f64::from(n) / 100.0));
        let change = TEST.change(&ratios, None, None).unwrap();
        assert_eq!(change.verdict, Verdict::Inconclusive);
        assert_eq!(
            change.detail.unwrap(),
            "64 process pairs could have shown a slowdown of 21.9% or more"
        );
    }
}
