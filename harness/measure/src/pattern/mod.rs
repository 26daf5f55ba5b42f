//! The ids that threads get. A pattern is a file here and a line below.

use crate::fault::Fault;
use fastrand::Rng;
use tidstore::Id;

/// A way of numbering threads.
pub struct Pattern {
    /// The name in commands and results.
    pub name: &'static str,
    /// What it imitates, in a line.
    pub about: &'static str,
    /// The id of each thread in order of starting, with this many distinct ones; or why there
    /// cannot be so many.
    pub(crate) arrivals: fn(usize, &mut Rng) -> Result<Vec<Id>, Fault>,
}

macro_rules! patterns {
    ($($file:ident)*) => {
        $(mod $file;)*
        /// Every pattern but `trace:FILE`.
        pub const ALL: &[Pattern] = &[$($file::PATTERN),*];
    };
}

patterns! {
    dense
    two_ended
    recycled
    kernel
    strided
    handles
    os
}

/// What a pattern's name starts with when it replays a trace.
pub const TRACE: &str = "trace:";

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;

    fn arrivals(name: &str, count: usize) -> Result<Vec<Id>, Fault> {
        (ALL.iter().find(|pattern| pattern.name == name).unwrap().arrivals)(
            count,
            &mut Rng::with_seed(1),
        )
    }

    #[test]
    fn each_gives_the_distinct_ids_asked_for_and_only_os_varies() {
        for (pattern, count) in ALL.iter().cartesian_product([1, 2, 17, 700]) {
            let ids = arrivals(pattern.name, count).unwrap();
            assert_eq!(ids.iter().unique().count(), count, "{}", pattern.name);
            assert_eq!(ids == arrivals(pattern.name, count).unwrap(), pattern.name != "os");
        }
    }

    #[test]
    fn each_has_its_shape() {
        let ids = |name| arrivals(name, 1000).unwrap();
        let top = tidstore::MAX_THREADS.max(1024) as Id;
        assert!(ids("two-ended").contains(&0) && ids("two-ended").contains(&(top - 1)));
        assert!(ids("recycled").len() > 1500 && ids("recycled").iter().all(|&id| id < 1000));
        assert!(ids("strided").iter().all(|id| id % 1024 == 0));
        assert!(ids("handles").iter().all(|&id| id % 64 == 0 && id > 1 << 40));
        let kernel = ids("kernel");
        let (low, high) = kernel.iter().minmax().into_option().unwrap();
        assert!(*high < 1 << 22 && high - low > 1 << 21);
        assert!(kernel.iter().tuple_windows().filter(|&(a, b)| a + 1 == *b).count() > 800);
    }

    #[test]
    fn kernel_ids_run_out() {
        assert_eq!(
            arrivals("kernel", 4_000_000).unwrap().iter().max().map(|&id| id < 1 << 22),
            Some(true)
        );
        assert!(arrivals("kernel", 1 << 22).is_err() && arrivals("os", 1 << 24).is_err());
    }
}
