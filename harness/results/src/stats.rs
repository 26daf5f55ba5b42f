//! Order statistics. Timings are skewed and have outliers, so nothing here assumes a distribution.

use statrs::distribution::{Binomial, DiscreteCDF};

/// The confidence of the intervals in a results file.
pub const CONFIDENCE: f64 = 0.95;

fn sorted(samples: &[f64]) -> Vec<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// The middle sample, or `None` if there are none.
pub fn median(samples: &[f64]) -> Option<f64> {
    let sorted = sorted(samples);
    let last = sorted.len().checked_sub(1)?;
    Some(sorted[last / 2].midpoint(sorted[last.div_ceil(2)]))
}

/// The geometric mean of positive values, or `None` if there are none.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, n) = values.into_iter().fold((0.0, 0.0), |(sum, n), v| (sum + v.ln(), n + 1.0));
    (n > 0.0).then(|| (sum / n).exp())
}

/// The narrowest pair of ranked samples that holds the true median with at least `confidence`.
/// `None` if there are too few samples for that: 95% takes six.
pub fn median_interval(samples: &[f64], confidence: f64) -> Option<(f64, f64)> {
    let n = samples.len();
    let below = Binomial::new(0.5, n as u64).ok()?;
    let tail = (1.0 - confidence) / 2.0;
    let rank = (0..n / 2).take_while(|&k| below.cdf(k as u64) <= tail).last()?;
    let sorted = sorted(samples);
    Some((sorted[rank], sorted[n - 1 - rank]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_of_odd_even_and_no_samples() {
        assert_eq!(median(&[3.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median(&[4.0, 1.0, 2.0, 3.0]), Some(2.5));
        assert_eq!(median(&[]), None);
    }

    #[test]
    fn interval_matches_the_sign_tests_ranks() {
        let ranks = |n: u32| median_interval(&Vec::from_iter((1..=n).map(f64::from)), 0.95);
        assert_eq!(ranks(5), None);
        assert_eq!(ranks(6), Some((1.0, 6.0)));
        assert_eq!(ranks(20), Some((6.0, 15.0)));
        assert_eq!(ranks(100), Some((40.0, 61.0)));
    }
}
