use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::script::Script;
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "overflow",
    "More ids than there are slots overrun the table and are not refused",
    Method::Calls(run),
);

const COUNTS: [Id; 3] = [300, 1100, 10_100];
const STRIDES: [Id; 2] = [1, 37];

fn run(context: &Context) -> Outcome<String> {
    for (count, stride) in itertools::iproduct!(COUNTS, STRIDES) {
        let ids = || (0..count).map(|n| n * stride);
        Script::default().set(ids()).review(ids()).run(context)?;
        // Downward, a table must grow by more than one step at once.
        Script::default().set(ids().rev()).review(ids()).run(context)?;
    }
    Ok(format!("right for up to {} ids, upward and downward", COUNTS[COUNTS.len() - 1]))
}
