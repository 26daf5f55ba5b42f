use super::Pattern;
use tidstore::Id;

pub(super) const PATTERN: Pattern = Pattern {
    name: "recycled",
    about: "ids come back after exit: about half of all threads get a dead thread's id",
    arrivals: |count, rng| {
        let (mut arrivals, mut fresh) = (vec![0], 1);
        while fresh < count as Id {
            // An earlier thread has exited since the last start, or none has.
            arrivals.push(if rng.bool() { rng.u64(..fresh) } else { fresh });
            fresh += Id::from(arrivals.last() == Some(&fresh));
        }
        Ok(arrivals)
    },
};
