//! Units, and figures as they are shown in them.

/// What a metric counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Unit {
    Nanoseconds,
    Bytes,
    PerSecond,
    Count,
    Ratio,
}

impl Unit {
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
