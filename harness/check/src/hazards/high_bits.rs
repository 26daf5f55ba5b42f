use crate::context::Context;
use crate::finding::Outcome;
use crate::hazard::{Hazard, Method};
use crate::script::{Script, ascend};
use tidstore::Id;

pub(super) const HAZARD: Hazard = Hazard::fault(
    "high-bits",
    "Ids that differ only in high bits share a slot",
    Method::Calls(run),
);

const LOW: Id = 5;
/// Ids with the same low 48 bits, which all collide in a map that hashes weakly.
const ALIKE: Id = 600;
/// An address in a process's heap, as a queue handle would be.
const HANDLE: Id = 0x7f3a_5c00_1000;

fn run(context: &Context) -> Outcome<String> {
    let skipped = ascend(context, 3..Id::BITS, |bit| {
        let pair = [LOW, LOW | 1 << bit];
        let script =
            Script::default().set([LOW]).clear([pair[1]]).get(pair).set([pair[1]]).review(pair);
        vec![script.clear([LOW]).get(pair)]
    })?;
    let flipped =
        || (0..Id::BITS).map(|bit| (HANDLE | 1 << 60) ^ 1 << bit).chain([HANDLE | 1 << 60]);
    Script::default().set(flipped()).review(flipped()).run(context)?;
    let alike = || (1..ALIKE).map(|high| high << 48 | LOW);
    Script::default()
        .set(alike())
        .review(alike())
        .clear(alike().step_by(2))
        .review(alike())
        .run(context)?;
    Ok(format!("ids that differ in any one bit stay apart{skipped}"))
}
