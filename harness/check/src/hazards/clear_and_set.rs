use crate::context::Context;
use crate::finding::{Outcome, needs};
use crate::hazard::{Hazard, Method};
use crate::script::Script;
use itertools::iproduct;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "clear-and-set",
    "A cleared id comes back, cannot be set again, or takes another with it",
    Method::Calls(run),
);

const COUNTS: [Id; 3] = [3, 48, 700];
/// The larger strides make ids collide in a map that hashes them weakly.
const STRIDES: [Id; 4] = [1, 7, 64, 1024];
/// Enough to fill any ordinary map with the marks of cleared entries.
const TURNOVER: Id = 20_000;
const ALIVE: Id = 8;
/// Enough to wrap a 16-bit count of one slot's writes.
const REWRITES: usize = (1 << 16) + 2;

fn run(context: &Context) -> Outcome<String> {
    context.needs_ids()?;
    needs(context.claims.remove, "the table cannot remove values")?;
    for (count, stride) in iproduct!(COUNTS, STRIDES) {
        let all = || (0..count).map(move |n| n * stride);
        let (even, odd) = (|| all().step_by(2), || all().skip(1).step_by(2));
        let script = Script::default().clear(all()).review([]).set(all());
        let script = script.clear(even()).review(all()).set(odd()).review(all());
        let script = script.clear(odd()).clear(odd()).review(all()).set(all()).review(all());
        script.clear(all().rev()).review(all()).set(even()).review(all()).run(context)?;
    }
    let slide = |script: Script, id| script.set([id + ALIVE]).clear([id]);
    (0..TURNOVER).fold(Script::default(), slide).review(TURNOVER..TURNOVER + ALIVE).run(context)?;
    let rewrite = |script: Script, _| script.clear([1]).set([1]);
    (0..REWRITES).fold(Script::default().set(0..3), rewrite).review(0..3).run(context)?;
    context.answers.overlook_refusals();
    Ok(format!("right through clearing in several orders, and a turnover of {TURNOVER} ids"))
}
