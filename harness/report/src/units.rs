//! Figures with their intervals, as they are shown.

use tidbench_results::{Metric, Unit, metric};

pub fn unit_of(name: &str) -> Unit {
    metric::declared(name).unit
}

/// A figure with its interval, where it has one.
pub fn show_interval(unit: Unit, figure: &Metric) -> String {
    with_interval(figure, |value| unit.show(value))
}

fn with_interval(figure: &Metric, show: impl Fn(f64) -> String) -> String {
    match figure.low.zip(figure.high) {
        Some((low, high)) => format!("{} ({} to {})", show(figure.value), show(low), show(high)),
        None => show(figure.value),
    }
}

/// A ratio as the change that it stands for, such as `+5.0%`.
pub fn percent(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

pub fn percent_interval(ratio: &Metric) -> String {
    with_interval(ratio, percent)
}

/// A figure for other programs: a counted one as it is, a sampled one to five significant digits.
pub fn rounded(value: f64, figure: &Metric) -> f64 {
    match figure.samples.is_empty() {
        true => value,
        false => format!("{value:.4e}").parse().unwrap_or(value),
    }
}
