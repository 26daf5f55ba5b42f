//! Finding where a series of timings steps, or that it drifts.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A step has at least this many points on each side, so that one bad run is not two steps.
const SHORTEST_SIDE: usize = 2;
/// Smaller changes are not worth a mark, however sure they are.
const SMALLEST_CHANGE: f64 = 0.02;
/// No series counts as steadier than this, so that a few lucky ones do not drown a change in the rest.
const LEAST_NOISE: f64 = 0.01;

/// What a series of positive values does.
#[derive(Clone, Debug, PartialEq)]
pub enum Trend {
    /// Each step as the index of the first point after it, and the ratio of the levels. None if it is flat.
    Steps(Vec<(usize, f64)>),
    /// A steady change, as the ratio of the last level to the first.
    Drift(f64),
}

/// The geometric mean at each point of several series of one length. A series counts for less the noisier it is.
pub fn combined(series: &[Vec<f64>]) -> Vec<f64> {
    let weights =
        Vec::from_iter(series.iter().map(|values| 1.0 / (noise(values) + LEAST_NOISE.powi(2))));
    let total: f64 = weights.iter().sum();
    let mean_at = |at: usize| {
        let logs = series.iter().zip(&weights).map(|(values, weight)| weight * values[at].ln());
        (logs.sum::<f64>() / total).exp()
    };
    (0..series.first().map_or(0, Vec::len)).map(mean_at).collect()
}

/// The variance of the logarithms, from the differences between neighbours. The largest is left out,
/// because a step makes one large difference, where a bad run makes two.
fn noise(values: &[f64]) -> f64 {
    let squares = Vec::from_iter(values.windows(2).map(|pair| (pair[1] / pair[0]).ln().powi(2)));
    let largest = squares.iter().copied().fold(0.0, f64::max);
    (squares.iter().sum::<f64>() - largest) / (2 * squares.len().max(1)) as f64
}

/// `false_alarms` is the chance that a flat series is given a step or a drift.
pub fn of(values: &[f64], false_alarms: f64) -> Trend {
    let logs = Vec::from_iter(values.iter().map(|value| value.ln()));
    let mut bounds = vec![0, logs.len()];
    split(&logs, 0, false_alarms / 2.0, &mut bounds);
    bounds.sort_unstable();
    let levels = Vec::from_iter(bounds.windows(2).map(|part| &logs[part[0]..part[1]]));
    let steps = bounds[1..].iter().zip(levels.windows(2));
    let steps =
        Vec::from_iter(steps.map(|(&at, pair)| (at, (mean(pair[1]) - mean(pair[0])).exp())));

    // A ramp is also a staircase, so the two compete by the Bayesian information criterion. A step takes
    // two parameters and a slope one.
    let count = logs.len() as f64;
    let criterion =
        |residual: f64, parameters: usize| count * residual.ln() + parameters as f64 * count.ln();
    let as_steps = criterion(levels.iter().map(|level| squares(level)).sum(), 2 * steps.len());
    match ramp(&logs, false_alarms / 2.0) {
        Some((rise, residual)) if criterion(residual, 1) < as_steps => Trend::Drift(rise.exp()),
        _ => Trend::Steps(steps),
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn squares(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// Whether a `change` with this standard `error`, estimated from `points` points, is real and worth a mark.
fn stands_out(change: f64, error: f64, points: usize, false_alarms: f64) -> bool {
    let Ok(student) = StudentsT::new(0.0, 1.0, points as f64 - 2.0) else { return false };
    change.abs() >= SMALLEST_CHANGE
        && (error == 0.0 || 2.0 * student.sf(change.abs() / error) < false_alarms)
}

/// E-divisive: splits `values` where the two sides' energy distance is greatest, and then each side in turn.
/// As in Apache Otava, a t-test decides whether a split stands. Here it allows for the number of places tried.
fn split(values: &[f64], offset: usize, false_alarms: f64, bounds: &mut Vec<usize>) {
    let Some(at) = best_split(values) else { return };
    let (left, right) = values.split_at(at);
    let variance = (squares(left) + squares(right)) / (values.len() - 2) as f64;
    let error = (variance / left.len() as f64 + variance / right.len() as f64).sqrt();
    if stands_out(mean(right) - mean(left), error, values.len(), false_alarms / values.len() as f64)
    {
        bounds.push(offset + at);
        split(left, offset, false_alarms, bounds);
        split(right, offset + at, false_alarms, bounds);
    }
}

fn best_split(values: &[f64]) -> Option<usize> {
    let distances = |at: usize, others: &[f64]| {
        others.iter().map(|other| (other - values[at]).abs()).sum::<f64>()
    };
    // The sums of the distances within the left side, within the right side, and across.
    let (mut left, mut across) = (0.0, 0.0);
    let mut right: f64 = (0..values.len()).map(|at| distances(at, &values[..at])).sum();
    let energies = (1..=values.len().checked_sub(SHORTEST_SIDE)?).map(|at| {
        let (before, after) = (distances(at - 1, &values[..at]), distances(at - 1, &values[at..]));
        (left, across, right) = (left + before, across - before + after, right - after);
        let (m, n) = (at as f64, (values.len() - at) as f64);
        let energy = across / (m * n) - left / (m * (m - 1.0)) - right / (n * (n - 1.0));
        (at, m * n * energy)
    });
    let energies = energies.filter(|&(at, _)| at >= SHORTEST_SIDE);
    energies.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
}

/// The rise of the least-squares line over the whole series and its residual, if that rise stands out.
fn ramp(values: &[f64], false_alarms: f64) -> Option<(f64, f64)> {
    let places = Vec::from_iter((0..values.len()).map(|at| at as f64));
    let (last, middle, spread) = (*places.last()?, mean(&places), squares(&places));
    let slope =
        places.iter().zip(values).map(|(at, value)| (at - middle) * value).sum::<f64>() / spread;
    let residual = (squares(values) - slope * slope * spread).max(0.0);
    let error = (residual / (last - 1.0) / spread).sqrt();
    stands_out(slope * last, error * last, values.len(), false_alarms)
        .then_some((slope * last, residual))
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    const COMMITS: usize = 30;

    /// The trends of 200 histories with a standard deviation of about 1.5%, and one run in 30 far off.
    fn trends(level: impl Fn(usize) -> f64) -> Vec<Trend> {
        let mut rng = Rng::with_seed(1);
        let mut noise = move || {
            let bell = (0..3).map(|_| rng.f64() - 0.5).sum::<f64>();
            1.0 + 0.03 * bell + if rng.u8(..30) == 0 { 0.05 } else { 0.0 }
        };
        let history = |_| of(&Vec::from_iter((0..COMMITS).map(|at| level(at) * noise())), 0.02);
        (0..200).map(history).collect()
    }

    #[test]
    fn a_flat_history_gets_no_mark() {
        assert!(
            trends(|_| 1.0).iter().filter(|trend| **trend != Trend::Steps(vec![])).count() <= 4
        );
        for few in 0..5 {
            assert_eq!(of(&vec![1.0; few], 0.02), Trend::Steps(vec![]));
        }
    }

    #[test]
    fn a_step_of_five_percent_is_placed_within_one_commit() {
        let is_placed = |trend: &&Trend| matches!(trend, Trend::Steps(steps) if steps.iter().any(|step| step.0.abs_diff(12) <= 1));
        assert!(
            trends(|at| if at < 12 { 1.0 } else { 1.05 }).iter().filter(is_placed).count() >= 180
        );
    }

    #[test]
    fn half_a_percent_a_commit_is_a_drift() {
        let is_drift =
            |trend: &&Trend| matches!(trend, Trend::Drift(ratio) if (1.1..1.2).contains(ratio));
        assert!(trends(|at| 1.005f64.powi(at as i32)).iter().filter(is_drift).count() >= 170);
    }

    #[test]
    fn a_noisy_series_does_not_hide_a_step_in_a_steady_one() {
        let mut rng = Rng::with_seed(1);
        let noisy = Vec::from_iter((0..COMMITS).map(|_| 1.0 + rng.f64()));
        let stepping = Vec::from_iter((0..COMMITS).map(|at| if at < 12 { 1.0 } else { 1.2 }));
        let trend = of(&combined(&[noisy, vec![1.0; COMMITS], stepping]), 0.02);
        assert!(
            matches!(&trend, Trend::Steps(steps) if matches!(steps[..], [(12, 1.09..1.1)])),
            "{trend:?}"
        );
    }

    #[test]
    fn each_of_several_steps_is_found() {
        let Trend::Steps(steps) = of(&[[1.0; 10], [2.0; 10], [1.5; 10]].concat(), 0.02) else {
            panic!()
        };
        assert_eq!(Vec::from_iter(steps.iter().map(|step| step.0)), [10, 20]);
    }
}
