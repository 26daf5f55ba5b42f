use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::race::full_speed::{WRITERS, round};
use itertools::iproduct;
use tidbench_child::doing;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "stress",
    "Two writers and a reader at full speed see a wrong value",
    Method::Calls(run),
);

const STRIDES: [u64; 3] = [1, 7, 64];
const REPEATS: f64 = 6.0;

fn run(context: &Context) -> Outcome<String> {
    context.needs_ids()?;
    let mut rng = context.rng();
    let repeats = (REPEATS * context.effort.scale).ceil() as usize;
    for (_, stride, rewrites) in iproduct!(0..repeats, STRIDES, [false, true]) {
        doing(format_args!("{WRITERS} threads write ids {stride} apart and another reads"));
        let mut rng = rng.fork();
        context.with_one_table(|| round(context, &mut rng, stride, rewrites)).map_err(
            |finding| {
                finding.when(format_args!("with {WRITERS} writers and a reader at full speed"))
            },
        )?;
    }
    context.answers.overlook_refusals();
    Ok(format!("right in {} rounds", 2 * STRIDES.len() * repeats))
}
