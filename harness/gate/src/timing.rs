//! Verdicts on time, from paired samples.
//!
//! A sample is the head's time over the base's, in one pair of fresh processes. The test is the sign
//! test, so it assumes only that pairs are independent. It looks at the samples a few times as they
//! come in, and stops as soon as a cell is cleared or convicted. The chance that it convicts any cell
//! of a suite whose true ratios are within their thresholds is at most [`FALSE_ALARMS`].
//!
//! That takes a few dozen pairs, which a head that is many times slower would make last for minutes. So
//! such a head is convicted early, by [`GROSS`], which lies outside that bound.

use crate::exact::change;
use itertools::Itertools;
use tidbench_results::{Change, Metric, Verdict, stats};

/// The numbers of samples at which a cell is looked at.
pub const LOOKS: [usize; 5] = [6, 16, 28, 44, 64];
/// The chance of a false alarm in one run, shared evenly among the cells, their two kinds of
/// ratio, and the looks that can convict.
pub const FALSE_ALARMS: f64 = 0.01;

/// A cell is convicted at once if it has this many pairs, and the head is this many times slower in each.
pub const GROSS: [(usize, f64); 2] = [(3, 20.0), (6, 4.0)];
/// An undecided cell leans to a slowdown if an interval of this confidence lies above its threshold.
const LEANING: f64 = 0.99;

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
        let least = ratios.iter().copied().fold(f64::INFINITY, f64::min) / (1.0 + self.threshold);
        if GROSS.iter().any(|&(pairs, factor)| ratios.len() >= pairs && least > factor) {
            return Some(Verdict::Regressed);
        }
        let look = LOOKS.iter().position(|&samples| samples == ratios.len())?;
        let (slower, faster) = (1.0 + self.threshold, 1.0 / (1.0 + self.threshold));
        let (_, high) = stats::median_interval(ratios, stats::CONFIDENCE)?;
        let is_last = look + 1 == LOOKS.len();
        match self.strict(ratios) {
            Some((low, _)) if low > slower => Some(Verdict::Regressed),
            Some((_, high)) if high < faster => Some(Verdict::Improved),
            // What seems faster is followed up too, but can never fail or hold up the gate.
            _ if high <= slower && (high >= faster || is_last) => Some(Verdict::Same),
            _ => is_last.then(|| self.when_time_is_up(ratios)),
        }
    }

    /// The verdict on a cell that was neither cleared nor convicted, and gets no more samples.
    fn when_time_is_up(&self, ratios: &[f64]) -> Verdict {
        let slower = 1.0 + self.threshold;
        let all = ratios.iter().copied().minmax().into_option();
        match stats::median_interval(ratios, LEANING).or(all) {
            Some((_, high)) if high <= slower => Verdict::Same,
            Some((low, _)) if low <= slower => Verdict::Inconclusive,
            _ => Verdict::Unjudged,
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

    /// The evidence on the metric `name`, when sampling is over. `base` and `head` are in nanoseconds.
    pub(crate) fn change(
        &self,
        name: &str,
        ratios: &[f64],
        base: Option<f64>,
        head: Option<f64>,
    ) -> Option<Change> {
        let ratio = Metric::sampled(ratios.to_vec())?;
        let verdict = self.verdict(ratios).unwrap_or_else(|| self.when_time_is_up(ratios));
        let leans = (verdict == Verdict::Unjudged).then(|| {
            format!(
                "it seems {:.0}% slower, but time ran out before that was certain",
                100.0 * (ratio.value - 1.0)
            )
        });
        let could_have_shown = (verdict == Verdict::Inconclusive).then(|| {
            let pairs = ratios.len();
            // Convicting takes the strict interval to clear the threshold.
            let least = self
                .strict(ratios)
                .map(|(low, _)| (1.0 + self.threshold) * ratio.value / low - 1.0);
            match least {
                Some(least) => format!(
                    "{pairs} process pairs could have shown a slowdown of {:.1}% or more",
                    100.0 * least
                ),
                None => format!("time ran out after {pairs} process pairs"),
            }
        });
        Some(Change {
            base,
            head,
            ratio: Some(ratio),
            ..change(name, verdict, leans.or(could_have_shown))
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
    fn a_gross_slowdown_is_convicted_early_unless_one_pair_disagrees() {
        assert_eq!(
            [&[30.0; 3][..], &[5.0; 6]].map(|r| TEST.verdict(r)),
            [Some(Verdict::Regressed); 2]
        );
        assert_eq!([&[5.0; 5][..], &[30.0, 30.0, 1.0]].map(|r| TEST.verdict(r)), [None; 2]);
    }

    #[test]
    fn a_clear_slowdown_on_a_very_noisy_machine_never_passes() {
        let passed =
            [Verdict::Same, Verdict::Inconclusive].map(|verdict| count(verdict, 200, 1.3, 0.4));
        assert!(passed.iter().sum::<usize>() <= 2, "{passed:?}");
        assert!(count(Verdict::Unjudged, 200, 1.3, 0.4) > 0);
        assert!(count(Verdict::Unjudged, 400, 1.0, 0.3) <= 1);
        let cut_short = TEST.change("ns_per_op", &[1.3; 9], None, None).unwrap();
        assert_eq!(cut_short.verdict, Verdict::Unjudged);
    }

    #[test]
    fn an_inconclusive_cell_says_what_it_could_have_seen() {
        let ratios = Vec::from_iter((0..64).map(|n| 0.72 + f64::from(n) / 100.0));
        let change = TEST.change("ns_per_op", &ratios, None, None).unwrap();
        assert_eq!(change.verdict, Verdict::Inconclusive);
        assert_eq!(
            change.detail.unwrap(),
            "64 process pairs could have shown a slowdown of 21.9% or more"
        );
    }
}
