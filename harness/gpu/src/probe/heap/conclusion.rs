//! What the observations say of a heap. Nothing here knows which runtime they came from.

use super::interface::{BUDGET, MIB};
use super::observation::Observation;
use itertools::Itertools;
use std::fmt;

/// A true read-back may exceed the limit by this much, as runtimes round it up.
const ROUNDING: u64 = 16 * MIB;

/// Each answer is `None` where the observations do not settle it.
pub(super) struct Conclusion {
    caps: Option<bool>,
    reads_back: Option<bool>,
    zero_is_safe: Option<bool>,
}

impl Conclusion {
    pub(super) fn from(seen: &[Observation]) -> Self {
        Self { caps: caps(seen), reads_back: reads_back(seen), zero_is_safe: zero_is_safe(seen) }
    }
}

/// Each limit that the runtime accepted, with its case.
fn accepted(seen: &[Observation]) -> impl Iterator<Item = (u64, u64, &Observation)> {
    seen.iter().filter_map(|case| {
        let answer = case.answer.as_ref().filter(|answer| answer.refusal.is_none())?;
        Some((case.limit?, answer.read_back, case))
    })
}

/// A cap stops `malloc` near the limit, and later for a higher one. A heap that is merely small or
/// broken does not pass for one.
fn caps(seen: &[Observation]) -> Option<bool> {
    let given = accepted(seen)
        .filter_map(|(limit, _, case)| Some((limit, case.outcome.as_ref().ok()?.bytes)))
        .collect_vec();
    let (least, most) = given.iter().map(|&(_, bytes)| bytes).minmax().into_option()?;
    if least >= BUDGET {
        return Some(false);
    }
    let within = given.iter().all(|&(limit, bytes)| bytes <= limit + ROUNDING);
    (within && most > ROUNDING).then_some(true)
}

fn reads_back(seen: &[Observation]) -> Option<bool> {
    accepted(seen)
        .map(|(limit, read_back, _)| (limit..=limit + ROUNDING).contains(&read_back))
        .reduce(|a, b| a && b)
}

/// A failure is blamed on zero only if its control succeeds: the same calls with the highest limit.
fn zero_is_safe(seen: &[Observation]) -> Option<bool> {
    let at_zero = || seen.iter().filter(|case| case.limit == Some(0));
    let control_succeeds = |case: &Observation| {
        let alike = seen.iter().filter(|other| other.block == case.block);
        alike.max_by_key(|other| other.limit).is_some_and(|control| control.outcome.is_ok())
    };
    if at_zero().any(|case| case.status().is_failure() && control_succeeds(case)) {
        return Some(false);
    }
    at_zero().all(|case| case.outcome.is_ok()).then_some(true)
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = match self.caps {
            Some(true) => "the limit is a cap",
            Some(false) => "the limit is only a starting size",
            None => "whether the limit is a cap is not known",
        };
        let read_back = match self.reads_back {
            Some(true) => "read-back is true",
            Some(false) => "read-back is false",
            None => "whether read-back is true is not known",
        };
        let zero = match self.zero_is_safe {
            Some(true) => "zero is safe",
            Some(false) => "zero is not safe",
            None => "whether zero is safe is not known",
        };
        write!(f, "{limit}; {read_back}; {zero}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::heap::calls::{Allocation, Limit};
    use crate::probe::parent::Stop;
    use itertools::iproduct;
    use tidbench_child::Failure;

    #[test]
    fn a_heap_that_ignores_the_limit_and_stays_small_is_no_cap() {
        let seen = [0, 1, 64 * MIB].map(|limit| Observation {
            limit: Some(limit),
            block: 2048,
            answer: Some(Limit { refusal: None, read_back: 8 * MIB }),
            outcome: Ok(Allocation { bytes: 8 * MIB, set_again: true }),
        });
        assert_eq!((caps(&seen), reads_back(&seen)), (None, Some(false)));
    }

    #[test]
    fn zero_is_blamed_only_for_a_failure_that_a_high_limit_does_not_show() {
        let verdict = |fails: fn(u64, u32) -> bool| {
            let cases = iproduct!([0, 1, 64 * MIB], [2048, 1 << 20]).map(|(limit, block)| {
                let outcome = match fails(limit, block) {
                    true => Err(Stop::Child(Failure::Crashed("faulted".into()))),
                    false => Ok(Allocation { bytes: BUDGET, set_again: true }),
                };
                Observation { limit: Some(limit), block, answer: None, outcome }
            });
            zero_is_safe(&cases.collect_vec())
        };
        assert_eq!(verdict(|_, _| false), Some(true));
        assert_eq!(verdict(|limit, block| limit <= 1 && block == 2048), Some(false));
        assert_eq!(verdict(|_, _| true), None);
        assert_eq!(verdict(|_, block| block == 2048), None);
    }
}
