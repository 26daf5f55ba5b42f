use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::script::Script;
use itertools::Itertools;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "entry-counts",
    "Values go missing when their number passes a power of two, up to 2^16",
    Method::Calls(run),
);

const LARGEST_POWER: u32 = 16;
const MOST: usize = (1 << LARGEST_POWER) + 1;

fn run(context: &Context) -> Outcome<String> {
    let mut scattered = (0..2 * MOST as Id).collect_vec();
    context.rng().shuffle(&mut scattered);
    for ids in [(0..MOST as Id).collect(), scattered] {
        let (mut script, mut count) = (Script::default(), 0);
        for power in 1..=LARGEST_POWER {
            for next in [(1 << power) - 1, 1 << power, (1 << power) + 1] {
                script = script.set(ids[count..next].iter().copied()).review([]);
                count = next;
            }
            script = script.get(ids[..count].iter().copied());
        }
        script.run(context)?;
    }
    Ok(format!("right around every power of two up to {MOST} values, dense and scattered"))
}
