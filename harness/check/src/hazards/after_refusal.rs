use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::script::{Script, Step};
use crate::table::Mark;
use tidbench_child::doing;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "after-refusal",
    "A refusal leaves the table broken for get, set, a visit or its destruction",
    Method::Calls(run),
);

/// Past any limit on ids, and too large for an allocation that is sized by id.
const HUGE: [Id; 5] = [1 << 40, 1 << 56, (1 << 61) + 1, 1 << 63, Id::MAX];
/// How far a limit on the number of values is looked for.
const MOST_VALUES: Id = 1 << 17;
const FEW: Id = 20;

fn run(context: &Context) -> Outcome<String> {
    context.needs_ids()?;
    for huge in HUGE {
        carry_on(context, 0, huge)?;
        carry_on(context, FEW, huge)?;
    }
    let first_refused = context.with_one_table(|| {
        let table = context.table();
        Ok((0..MOST_VALUES).find(|&id| {
            doing(format_args!("setting id {id} after all below it"));
            table.set(id, Mark::nth(0)).is_none()
        }))
    })?;
    first_refused.map_or(Ok(()), |limit| carry_on(context, limit, limit))?;
    Ok(match context.answers.smallest_refused() {
        Some(_) => "get, set, clear, visit and destroy all work afterwards".into(),
        None => format!("it refused nothing, of {MOST_VALUES} values and ids up to 2^64"),
    })
}

/// Uses the table in every way after offering it `refused` on top of `count` dense ids.
fn carry_on(context: &Context, count: Id, refused: Id) -> Outcome {
    let known = || (0..count + 2 * FEW).chain([refused]);
    let offer =
        [Step::Set(refused), Step::Get(refused), Step::Set(refused), Step::Elsewhere, Step::Set(1)];
    let script = Script::default().then((0..count).map(Step::Set)).then(offer).review(known());
    let script = script.clear([refused, 0, 1]).set([0]).set(count..count + 2 * FEW).review(known());
    script.set([refused]).run(context)
}
