use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::script::{Script, ascend};
use crate::table::Mark;
use tidbench_child::doing;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "id-values",
    "An id near a power of two, or near the table's own limit, is mishandled by get, set or a visit",
    Method::Calls(run),
);

const AFFORDABLE_ID: Id = (1 << 22) + 2;

/// At 2^64 these wrap round to the largest ids and the smallest.
fn around(power: u32) -> [Id; 4] {
    [-2, -1, 0, 1].map(|offset| Id::unbounded_shl(1, power).wrapping_add_signed(offset))
}

fn run(context: &Context) -> Outcome<String> {
    let all = || (1..=Id::BITS).flat_map(around);
    Script::default().review(all()).set([2]).review(all()).run(context)?;
    let skipped = ascend(context, 1..=Id::BITS, |power| {
        let ids = around(power);
        // Each is the first in its table, as well as one of many.
        let alone = Script::default().set([ids[1]]).review(ids).clear([ids[1]]).get(ids);
        let together = Script::default().set([0, 5]).set(ids).review(all());
        vec![alone, together.clear(ids).get(all())]
    })?;
    around_the_limit(context)?;
    Ok(format!("right around every power of two up to 2^64, and around any limit{skipped}"))
}

/// Finds by bisection where the table starts to refuse ids, and uses those on both sides.
fn around_the_limit(context: &Context) -> Outcome {
    let Some(mut refused) = context.answers.smallest_refused() else { return Ok(()) };
    let is_accepted = |id| {
        doing(format_args!("setting id {id} in a new table"));
        context.with_one_table(|| Ok(context.table().set(id, Mark::nth(0)).is_some()))
    };
    // A table that is indexed by id, and refuses only what it cannot allocate, has no limit to find.
    let mut accepted = refused / 2;
    if (AFFORDABLE_ID..1 << 48).contains(&refused) || !is_accepted(accepted)? {
        return Ok(());
    }
    while refused - accepted > 1 {
        let middle = accepted.midpoint(refused);
        *if is_accepted(middle)? { &mut accepted } else { &mut refused } = middle;
    }
    let ids = || refused.saturating_sub(2)..=refused.saturating_add(1);
    Script::default().set(ids()).review(ids()).clear(ids()).get(ids()).run(context)
}
