//! The ids that threads get. A pattern is a file here, with its `mod` line and a line in [`ALL`].

mod dense;
mod handles;
mod kernel;
mod os;
mod recycled;
mod strided;
mod two_ended;

use crate::fault::Fault;
use fastrand::Rng;
use std::sync::{Arc, Mutex};
use strum::VariantArray;
use tidbench_results::{Key, names};
use tidbench_trace::{LoadError, Scheme, Trace};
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

/// Every pattern but `trace:FILE`.
pub const ALL: &[Pattern] = &[
    dense::PATTERN,
    two_ended::PATTERN,
    recycled::PATTERN,
    kernel::PATTERN,
    strided::PATTERN,
    handles::PATTERN,
    os::PATTERN,
];

/// What a pattern's name starts with when it replays a trace.
pub const TRACE: &str = "trace:";

/// The id of each of the cell's threads, in order of starting.
pub(crate) fn arrivals(key: &Key, seed: u64) -> Result<Vec<Id>, Fault> {
    let name = key.pattern.as_deref().unwrap_or_default();
    if let Some(path) = name.strip_prefix(TRACE) {
        let (trace, scheme) = (load_trace(path).map_err(Fault::unjudged)?, scheme(key));
        return Ok(trace.busiest().ids(scheme.map_err(Fault::skipped)?).collect());
    }
    let pattern = names::find("pattern", name, ALL, |known| known.name).map_err(Fault::skipped)?;
    (pattern.arrivals)(key.ids.unwrap_or(1) as usize, &mut Rng::with_seed(seed))
}

/// How the cell numbers the threads of its trace.
pub(crate) fn scheme(key: &Key) -> Result<Scheme, names::UnknownName> {
    let name = key.scheme.as_deref().unwrap_or_default();
    names::find("scheme", name, Scheme::VARIANTS, |known| known.to_string()).copied()
}

/// Reads a trace once, however many cells replay it.
pub(crate) fn load_trace(path: &str) -> Result<Arc<Trace>, LoadError> {
    static LOADED: Mutex<Vec<(String, Arc<Trace>)>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().expect("loading does not panic");
    if !loaded.iter().any(|(known, _)| known == path) {
        loaded.push((path.into(), Arc::new(Trace::load(path.as_ref())?)));
    }
    Ok(loaded.iter().find(|(known, _)| known == path).expect("it is loaded").1.clone())
}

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
            let key = Key { pattern: Some(pattern.name.into()), ..Key::default() };
            assert_eq!(ids != arrivals(pattern.name, count).unwrap(), key.has_real_ids());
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
