use crate::context::Context;
use crate::finding::{Outcome, needs};
use crate::hazard::{Hazard, Method};
use crate::script::{Script, Step};
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "visit-once",
    "A visit misses a value, repeats one, or gives it the wrong id",
    Method::Calls(run),
);

const COUNT: Id = 300;
const STRIDES: [Id; 3] = [1, 13, 256];

fn run(context: &Context) -> Outcome<String> {
    needs(context.claims.visit, "the table cannot be visited")?;
    for stride in STRIDES {
        let ids = || (0..COUNT).map(|n| n * stride);
        let visiting = |step: fn(Id) -> Step| move |id| [step(id), Step::Visit];
        let start = || Script::default().then([Step::Visit]);
        let upward = start().then(ids().flat_map(visiting(Step::Set)));
        upward
            .then(ids().map(Step::Set))
            .review([])
            .then(ids().flat_map(visiting(Step::Clear)))
            .run(context)?;
        start().then(ids().rev().map(Step::SetAlike)).review([]).review([]).run(context)?;
    }
    context.answers.overlook_refusals();
    Ok(format!("right at every size up to {COUNT}, filling and emptying"))
}
