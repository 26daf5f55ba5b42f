//! Figures as they are shown.

use tidbench_results::{Metric, metric};

/// What a metric counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    PerSecond,
    Count,
    Ratio,
}

impl Unit {
    pub fn of(name: &str) -> Self {
        match name {
            metric::NS_PER_OP => Self::Nanoseconds,
            _ if name.ends_with("_ns") => Self::Nanoseconds,
            _ if name.ends_with("_per_s") => Self::PerSecond,
            _ if name.ends_with(metric::BYTES) => Self::Bytes,
            _ => Self::Count,
        }
    }

    /// Whether a figure in this unit depends on the scheduler.
    pub fn is_timed(self) -> bool {
        matches!(self, Self::Nanoseconds | Self::PerSecond)
    }

    /// About three significant digits, in the multiple of the unit that suits the value.
    pub fn show(self, value: f64) -> String {
        let (step, suffixes): (f64, &[&str]) = match self {
            Self::Nanoseconds => (1e3, &[" ns", " µs", " ms", " s"]),
            Self::Bytes => (1024.0, &[" B", " KiB", " MiB", " GiB", " TiB"]),
            Self::PerSecond => (1e3, &["/s", " k/s", " M/s", " G/s"]),
            Self::Count => (1.0, &[""]),
            Self::Ratio => (1.0, &["×"]),
        };
        let (mut value, mut multiple) = (value, 0);
        while value.abs() >= step && multiple + 1 < suffixes.len() {
            (value, multiple) = (value / step, multiple + 1);
        }
        let decimals = match value.abs() {
            _ if value.fract() == 0.0 && self != Self::Ratio => 0,
            100.0.. => 0,
            10.0.. => 1,
            0.1.. | 0.0 => 2,
            small => (1.0 - small.log10().floor()) as usize,
        };
        format!("{value:.decimals$}{}", suffixes[multiple])
    }

    /// A round value on an axis, without trailing zeros.
    pub fn tick(self, value: f64) -> String {
        let shown = self.show(value);
        let digits = shown.find(|c: char| !matches!(c, '0'..='9' | '.' | '-'));
        let (number, suffix) = shown.split_at(digits.unwrap_or(shown.len()));
        match number.contains('.') {
            true => format!("{}{suffix}", number.trim_end_matches('0').trim_end_matches('.')),
            false => shown,
        }
    }

    /// A figure with its interval, where it has one.
    pub fn show_interval(self, figure: &Metric) -> String {
        with_interval(figure, |value| self.show(value))
    }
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

#[cfg(test)]
mod tests {
    use super::Unit::*;

    #[test]
    fn figures_take_the_multiple_that_suits_them() {
        assert_eq!(Nanoseconds.show(1234.5), "1.23 µs");
        assert_eq!(Bytes.show(65536.0), "64 KiB");
        assert_eq!(PerSecond.show(2.5e8), "250 M/s");
        assert_eq!(Count.show(0.00025), "0.00025");
        assert_eq!(Ratio.show(2.0), "2.00×");
        assert_eq!(Ratio.tick(2.0), "2×");
        assert_eq!(Nanoseconds.tick(100.0), "100 ns");
    }
}
