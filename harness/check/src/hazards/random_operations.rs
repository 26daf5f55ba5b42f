use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::script::{Script, Step};
use fastrand::Rng;
use itertools::{Itertools, iproduct};
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "random-operations",
    "Random gets, sets, clears and visits disagree with a plain map",
    Method::Calls(run),
);

/// How many different ids a script uses, and the bound that they are drawn below.
const POOLS: [usize; 3] = [5, 40, 600];
const BOUNDS: [Id; 4] = [64, 1024, 1 << 16, Id::MAX];
const STEPS: usize = 4000;

fn run(context: &Context) -> Outcome<String> {
    let mut rng = context.rng();
    for (pool, bound) in iproduct!(POOLS, BOUNDS) {
        // Uniform draws from all ids are too large for any table that is indexed by id to attempt.
        let ids = (0..pool).map(|_| rng.u64(..bound)).collect_vec();
        let steps = (0..STEPS).map(|_| step(&mut rng, &ids));
        Script::default().then(steps).review(ids.iter().copied()).run(context)?;
    }
    context.answers.overlook_refusals();
    Ok(format!("right in {} scripts of {STEPS} random steps", POOLS.len() * BOUNDS.len()))
}

fn step(rng: &mut Rng, ids: &[Id]) -> Step {
    let id = ids[rng.usize(..ids.len())];
    match rng.u8(..200) {
        0 => Step::Visit,
        1..=2 => Step::Elsewhere,
        3..=10 => Step::SetAlike(id),
        11..=70 => Step::Set(id),
        71..=110 => Step::Clear(id),
        _ => Step::Get(id),
    }
}
