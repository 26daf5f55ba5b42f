use super::Pattern;
use crate::fault::Fault;
use tidstore::Id;

/// Linux's largest `pid_max`, which systemd makes the default.
const PID_MAX: Id = 1 << 22;
/// After wrapping, the kernel starts again here.
const RESERVED: Id = 300;
/// The mean number of threads that start before another process takes some ids.
const RUN: usize = 16;

pub(super) const PATTERN: Pattern = Pattern {
    name: "kernel",
    about: "runs of about 16 ids, spread over 0..2^22",
    arrivals: |count, rng| {
        let unused = (PID_MAX - RESERVED).checked_sub(count as Id);
        let unused = unused.ok_or_else(|| {
            Fault::skipped(format_args!("there are only {} kernel ids", PID_MAX - RESERVED))
        })?;
        let starts_run = Vec::from_iter((0..count).map(|n| n == 0 || rng.usize(..RUN) == 0));
        // How many unused ids lie below each run.
        let mut skipped =
            Vec::from_iter(starts_run.iter().filter(|&&starts| starts).map(|_| rng.u64(..=unused)));
        skipped.sort_unstable();
        let mut run = 0;
        let mut ids = Vec::from_iter(starts_run.iter().zip(RESERVED..).map(|(&starts, n)| {
            run += usize::from(starts);
            n + skipped[run - 1]
        }));
        // The program starts anywhere, and the ids wrap round.
        ids.rotate_left(rng.usize(..count));
        Ok(ids)
    },
};
