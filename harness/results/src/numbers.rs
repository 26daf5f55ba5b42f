//! Counts as people type them.

use std::ops::RangeInclusive;

/// Text that is not a count.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum BadNumber {
    #[error(
        "a comma separates sizes, so {0:?} is read by itself; write ten thousand as 10000 or 10k"
    )]
    Thousands(String),
    #[error("{0:?} is not a whole number such as 5000, 10k, 4Ki or 1e6, or a range such as 1-8")]
    Malformed(String),
}

/// One count, such as `10k`, `1e6` or `1_000_000`, or all those in a range such as `1-8`.
pub fn range(text: &str) -> Result<RangeInclusive<u64>, BadNumber> {
    let text = text.trim();
    if text.len() == 3 && text.starts_with('0') {
        return Err(BadNumber::Thousands(text.into()));
    }
    // The library would round a fraction, and would read "1 2" as 12.
    let is_whole = |text: &str| text.parse().ok().is_none_or(|n: f64| n.fract() == 0.0);
    let count = |text: &str| {
        let text = Some(text.trim()).filter(|text| is_whole(text) && !text.contains(' '));
        parse_size::parse_size(text?).ok()
    };
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = count(first).zip(count(last)).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or_else(|| BadNumber::Malformed(text.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_read_and_doubtful_ones_refused() {
        for text in ["1000000", "1e6", "1_000_000", "1000k", "1M", " 1m", "0.001e9"] {
            assert_eq!(range(text), Ok(1_000_000..=1_000_000), "{text}");
        }
        assert_eq!([range("4Ki"), range("1-8")], [Ok(4096..=4096), Ok(1..=8)]);
        assert_eq!(range("000"), Err(BadNumber::Thousands("000".into())));
        for text in ["", "1.5", "8-1", "-1", "1 2", "ten", "1e-3", "1e99"] {
            assert_eq!(range(text), Err(BadNumber::Malformed(text.into())));
        }
    }
}
