use crate::context::Context;
use crate::finding::{Outcome, needs};
use crate::hazard::{Hazard, Method};
use crate::script::Script;
use itertools::Itertools;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "kernel-ids",
    "Kernel thread ids, which reach 4,194,303, are lost or confused",
    Method::Calls(run),
);

/// One past the largest id that Linux gives.
const PID_LIMIT: Id = 1 << 22;
/// Linux's old default limit, doubled: ids this far apart meet in a 16-bit index.
const APART: Id = 1 << 16;
const RUNS: usize = 40;
const RUN_LENGTH: Id = 12;

fn run(context: &Context) -> Outcome<String> {
    needs(!context.claims.fills_gaps, "the table builds an entry for every id below the largest")?;
    let mut rng = context.rng();
    let starts = (0..RUNS).map(|_| rng.u64(..PID_LIMIT - APART - RUN_LENGTH)).sorted();
    let runs = starts.flat_map(|start| start..start + RUN_LENGTH).flat_map(|id| [id, id + APART]);
    let ids = [1, 1 + APART].into_iter().chain(runs).chain([PID_LIMIT - 1]).collect_vec();
    let all = || ids.iter().copied();
    Script::default()
        .set(all())
        .review(all())
        .clear(all().step_by(2))
        .review(all())
        .run(context)?;
    Ok(format!("right for {} ids up to {}, in pairs {APART} apart", ids.len(), PID_LIMIT - 1))
}
